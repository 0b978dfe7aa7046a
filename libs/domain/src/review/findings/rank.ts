import { blocks, stands, type Candidate } from '../../model/candidate';
import type { Change, ChangedFile } from '../../model/change';
import { diffLines, type DiffLine, type DiffPosition } from '../../model/diff';
import {
  byRank,
  type DismissedFinding,
  type DraftFinding,
  type Finding,
  type Position,
  type SuppressedFinding,
} from '../../model/finding';
import { dismissalOf, type Dismissal } from '../../model/history';
import { identify, type Identity, type KnownIdentities } from './identity';
import { isAtSamePlace } from './repeats';

const WINDOW_LINES = 3;

export interface Aggregated {
  readonly findings: Finding[];
  readonly suppressed: SuppressedFinding[];
  readonly dismissed: DismissedFinding[];
}

interface Aggregation extends Pick<KnownIdentities, 'reserved' | 'hits'> {
  readonly change: Change;
  readonly dismissals: readonly Dismissal[];
  /** How far down the ranking a skill's suggestions are still shown. */
  readonly capFor: (skill: string) => number;
}

/** Gives every finding its identity, sets the dismissed ones aside, merges the rest into rows, and caps suggestions. */
export function aggregate(
  candidates: readonly Candidate[],
  { change, dismissals, capFor, ...past }: Aggregation,
): (skill: string) => Aggregated {
  const ranked = candidates.toSorted(
    (a, b) => Number(stands(b)) - Number(stands(a)) || byRank(a.finding, b.finding) || byProof(a, b),
  );
  const known = { ...past, change, dismissed: dismissals.map(({ fingerprint }) => fingerprint) };
  const identified = withDismissals(identify(ranked, known), dismissals);
  const rows = mergeIntoRows(identified.filter((candidate) => stands(candidate) && !candidate.dismissal));
  const dismissedRows = mergeIntoRows(identified.filter((candidate) => stands(candidate) && candidate.dismissal));
  const leadOf = new Map(
    [...rows, ...dismissedRows].flatMap(([lead, ...others]) => others.map((other) => [other, lead] as const)),
  );
  const overCap = new Set(
    rows
      .filter(([lead]) => !blocks(lead))
      .filter((row, rank) => row.every(({ skill }) => rank >= capFor(skill)))
      .flat(),
  );

  return (skill) => {
    const { findings, suppressed, dismissed }: Aggregated = { findings: [], suppressed: [], dismissed: [] };
    for (const candidate of identified.filter((each) => each.skill === skill)) {
      const { id, fingerprint, formerFingerprint, firstFile, suppression, dismissal } = candidate;
      const finding = {
        ...candidate.finding,
        id,
        fingerprint,
        formerFingerprint,
        firstFile,
        duplicateOf: leadOf.get(candidate)?.fingerprint ?? null,
      };
      const reason = overCap.has(candidate) ? 'max_comments' : suppression?.reason;
      if (reason) suppressed.push({ ...finding, reason, detail: suppression?.detail ?? '' });
      else if (dismissal) dismissed.push({ ...finding, by: dismissal.by, reason: dismissal.reason });
      else findings.push({ ...finding, position: positionOf(finding, change.fileAt(finding.file)) });
    }
    return { findings, suppressed, dismissed };
  };
}

/** A dismissal also covers what another skill, as of a higher tier, says of the same lines in the same category. */
function withDismissals(candidates: readonly (Candidate & Identity)[], dismissals: readonly Dismissal[]) {
  const dismissed = candidates.filter(({ fingerprint }) => dismissals.some((each) => each.fingerprint === fingerprint));
  return candidates.map((candidate) => {
    const twins = dismissed.filter(
      (other) =>
        isAtSamePlace(other.finding, candidate.finding) &&
        sharesTopic(other, candidate) &&
        mayShareRow(other, candidate),
    );
    const { severity } = candidate.finding;
    const found = [candidate, ...twins].map(({ fingerprint }) => dismissalOf({ fingerprint, severity }, dismissals));
    return { ...candidate, dismissal: found.find(Boolean) };
  });
}

const wereOneRow = (a: Candidate, b: Candidate) => a.row !== undefined && a.row === b.row;
const categoriesOf = ({ finding, repeatedAs = finding.category }: Candidate) => [finding.category, repeatedAs];

const sharesTopic = (a: Candidate, b: Candidate) =>
  wereOneRow(a, b) || categoriesOf(a).some((category) => categoriesOf(b).includes(category));

/** Two findings of one skill are two problems, unless it took them over from several skills as one row. */
const mayShareRow = (a: Candidate, b: Candidate) => a.skill !== b.skill || wereOneRow(a, b);

const byProof = (a: Candidate, b: Candidate) =>
  Number(a.finding.verified === false) - Number(b.finding.verified === false);

function mergeIntoRows<Item extends Candidate>(ranked: readonly Item[]): [Item, ...Item[]][] {
  const rows: [Item, ...Item[]][] = [];
  const rowsByFile = new Map<string, typeof rows>();
  for (const candidate of ranked) {
    const { file, side, line } = candidate.finding;
    const neighbours = rowsByFile.get(`${side} ${file}`) ?? [];
    rowsByFile.set(`${side} ${file}`, neighbours);
    const row = neighbours.find(
      (members) =>
        isNear(members[0].finding.line, line) &&
        members.some((member) => sharesTopic(member, candidate)) &&
        members.every((member) => mayShareRow(member, candidate)),
    );
    if (row) {
      row.push(candidate);
    } else {
      const opened: [Item] = [candidate];
      rows.push(opened);
      neighbours.push(opened);
    }
  }
  return rows;
}

const isNear = (a: number | null, b: number | null) => a !== null && b !== null && Math.abs(a - b) <= WINDOW_LINES;

/** Where the diff shows the finding. When it shows only some of its lines, the first of those. */
function positionOf({ side, line, endLine }: DraftFinding, file: ChangedFile | undefined): Position | undefined {
  if (!file || line === null) return undefined;
  const last = endLine ?? line;
  const signs = [' ', side === 'head' ? '+' : '-'];
  const shown = diffLines(file).filter((each) => signs.includes(each.sign) && each[side] >= line && each[side] <= last);
  const [first] = shown;
  if (!first) return undefined;
  // Hunks never touch, so lines without a gap are in one.
  const isWhole = side === 'head' && shown.length === last - line + 1;
  const start = isWhole ? first : (shown.find(({ sign }) => sign !== ' ') ?? first);
  const end = isWhole ? (shown.at(-1) ?? first) : start;
  return { basePath: file.base?.path ?? file.path, start: numbersOf(start), end: numbersOf(end), isWhole };
}

const numbersOf = ({ sign, base, head }: DiffLine): DiffPosition => ({
  ...(sign !== '+' && { base }),
  ...(sign !== '-' && { head }),
});
