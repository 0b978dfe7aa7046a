import { blocks, overlaps, stands, type Candidate, type Recalled } from '../../model/candidate';
import type { DraftFinding } from '../../model/finding';
import { squash } from './quotes';

/** How far the ends of two ranges may differ when their quotes do too. */
const SLACK_LINES = 3;
/** Of their words, two accounts of one defect share more than this. */
const LEAST_LIKENESS = 0.15;
/** Models name a defect of the code in many ways, but seldom confuse it with one of these. A category is free text. */
const DISTINCT_CONCERNS = Object.values({
  security: `sec (in|app|info|cyber)?secur.* vuln.* exploit.* attack.* cwe cve owasp .*injection sqli xss [cx]srf ssrf xxe rce
    idor cors (re|d)?dos denial forgery traversal redirect pollution deseriali[sz].* saniti[sz].* auth[nz]? oauth
    authenti.* (un)?authori[sz].* access.control permissions? privileges? secrets? credentials? passwords? (en)?crypt.*
    tls ssl privacy pii gdpr sensitive exposure disclosure (data|info|information).leak.* supply.chain`,
  performance: 'perf perform.* (in)?efficien.* optimi[sz].* scalab.* latency throughput speed slow.* n.1 n.plus.one',
  tests: '(unit)?test.* untested coverage flak[iy].*',
  docs: 'docs? (un)?document.* docstrings? (js|ts|java)docs? comments? readme changelog',
}).map((names) => new RegExp(`\\b(?:${names.split(/\s+/).join('|')})\\b`));

/** Pairs each new finding with at most one earlier finding that it repeats, the likeliest pairs first. */
export function pairRepeats(
  reported: readonly Candidate[],
  recalled: readonly Recalled[],
  pairedBefore: ReadonlyMap<Candidate, Recalled> = new Map(),
): Map<Candidate, Recalled> {
  const possible = reported
    .filter(stands)
    .flatMap((candidate) =>
      recalled
        .filter((earlier) => mayRepeat(candidate, earlier))
        .map((earlier) => ({ candidate, earlier, score: scoreOf(candidate, earlier) })),
    );
  const pairs = new Map<Candidate, Recalled>();
  // A row is one problem, so a skill repeats it once.
  const rowOf = ({ skill }: Candidate, { row, fingerprint }: Recalled) => `${skill} ${row ?? fingerprint}`;
  const used = new Set<Recalled | string>([...pairedBefore].map((pair) => rowOf(...pair)));
  for (const { candidate, earlier } of possible.sort((a, b) => b.score - a.score)) {
    const row = rowOf(candidate, earlier);
    if (pairs.has(candidate) || used.has(earlier) || used.has(row)) continue;
    pairs.set(candidate, earlier);
    used.add(earlier).add(row);
  }
  return pairs;
}

/** A wide range around other code is not the same place. */
export function isAtSamePlace(a: DraftFinding, b: DraftFinding): boolean {
  if (a.file !== b.file || a.side !== b.side || !overlaps(a, b)) return false;
  const isClose = (x: number | null, y: number | null) => Math.abs((x ?? 0) - (y ?? 0)) <= SLACK_LINES;
  const [one, other] = [squash(a.quote), squash(b.quote)];
  return (isClose(a.line, b.line) && isClose(a.endLine, b.endLine)) || one.includes(other) || other.includes(one);
}

function mayRepeat(candidate: Candidate, earlier: Recalled): boolean {
  const [now, then] = [candidate.finding, earlier.finding];
  const isClaimed = candidate.claims === earlier.fingerprint;
  if (then.line !== null) return isAtSamePlace(now, then) && (isClaimed || !isAnotherBlocker(candidate, then));
  if (now.file !== then.file || now.side !== then.side) return false;
  if (now.line !== null) return isClaimed && now.line === earlier.formerLine;
  return isClaimed || now.title === then.title || (now.quote !== '' && squash(now.quote) === squash(then.quote));
}

/** Plainly another defect in the same code, which the earlier one's dismissal must not silence. */
function isAnotherBlocker(candidate: Candidate, earlier: DraftFinding): boolean {
  const concernOf = ({ category }: DraftFinding) =>
    DISTINCT_CONCERNS.find((names) => names.test(category.replaceAll('_', ' ')));
  const { finding } = candidate;
  return blocks(candidate) && concernOf(finding) !== concernOf(earlier) && likeness(finding, earlier) < LEAST_LIKENESS;
}

/** A claim decides, and then the wording. The rest tips the balance, last of all to the finding that has the thread. */
function scoreOf({ finding, claims }: Candidate, earlier: Recalled): number {
  const hints = [
    finding.category === earlier.finding.category,
    finding.severity === earlier.finding.severity,
    finding.line === earlier.finding.line,
    earlier.row === earlier.fingerprint,
  ];
  const tip = hints.reduce((sum, holds, index) => sum + Number(holds) / (10 * 2 ** index), 0);
  return 2 * Number(claims === earlier.fingerprint) + likeness(finding, earlier.finding) + tip;
}

/** From 0 to 1, by the longer words that they share: in their titles, and in all that they say. */
function likeness(a: DraftFinding, b: DraftFinding): number {
  function shareOf(one: string, other: string): number {
    const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu));
    const [ours, theirs] = [wordsOf(one), wordsOf(other)];
    const shared = [...ours].filter((word) => theirs.has(word)).length;
    return one === other ? 1 : (2 * shared) / Math.max(ours.size + theirs.size, 1);
  }
  return (shareOf(a.title, b.title) + shareOf(`${a.title} ${a.explanation}`, `${b.title} ${b.explanation}`)) / 2;
}
