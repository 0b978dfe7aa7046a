import { blocks, overlaps, stands, type Candidate, type Recalled } from '../../model/candidate';
import { byRank } from '../../model/finding';
import type { EarlierFinding } from '../../model/history';
import { ground, type Evidence } from './ground';

/** One skill's findings by rank, with doubtful suggestions and word-for-word repeats suppressed. */
export function filterCandidates(candidates: readonly Candidate[], minConfidence: number): Candidate[] {
  const seen = new Set<string>();
  return candidates
    .toSorted((a, b) => byRank(a.finding, b.finding))
    .map((candidate): Candidate => {
      if (candidate.suppression) return candidate;
      const { file, title, explanation, confidence } = candidate.finding;
      // Two blockers with one title may still make different claims, and each gets its own verification.
      const claim = JSON.stringify([file, candidate.anchor, title.toLowerCase(), explanation]);
      if (seen.has(claim)) return { ...candidate, suppression: { reason: 'repeated' } };
      seen.add(claim);
      const isDoubtful = !blocks(candidate) && confidence < minConfidence;
      return isDoubtful ? { ...candidate, suppression: { reason: 'low_confidence' } } : candidate;
    });
}

export async function placeEarlier(
  skill: string,
  earlier: readonly EarlierFinding[],
  evidence: Evidence,
): Promise<Recalled[]> {
  const placed = await Promise.all(
    earlier.map(async ({ finding: { fingerprint, ...finding }, row, unmoved, fate }): Promise<Recalled[]> => {
      const recalled = { skill, anchor: '', fingerprint, row, fate, formerLine: finding.line };
      if (unmoved) return [{ ...recalled, finding }];
      const { file, title, explanation, severity, quote } = finding;
      const [line, end_line] = finding.side === 'head' ? [finding.line ?? undefined, finding.endLine ?? undefined] : [];
      const reported = { file, title, explanation, severity, quote, line, end_line };
      const { finding: now, unreadable } = await ground(skill, reported, evidence);
      if (fate === 'shelve' && now.line === null && finding.line !== null && unreadable === undefined) return [];
      // Replacement code was written for the file as it was.
      const place = { file: now.file, side: now.side, line: now.line, endLine: now.endLine, excerpt: now.excerpt };
      return [{ ...recalled, finding: { ...finding, ...place, suggestion: '' } }];
    }),
  );
  return placed.flat();
}

export interface Reconciled {
  /** The earlier findings that go on, and the new ones that say something else. */
  readonly candidates: readonly Candidate[];
  /** New findings at an earlier blocker's place, by its fingerprint. They count only if that blocker falls. */
  readonly successors: ReadonlyMap<string, Candidate>;
}

/** Pairs each new finding with at most one earlier finding at the same place, which lends it its fingerprint. */
export function reconcile(reported: readonly Candidate[], recalled: readonly Recalled[]): Reconciled {
  const unpaired = new Set(recalled);
  const candidates: Candidate[] = [];
  const successors = new Map<string, Candidate>();

  for (const candidate of reported) {
    const matches = stands(candidate) ? [...unpaired].filter((earlier) => isSame(candidate, earlier)) : [];
    const earlier = matches.find(({ fingerprint }) => fingerprint === candidate.claims) ?? matches[0];
    if (!earlier) {
      candidates.push(candidate);
      continue;
    }
    unpaired.delete(earlier);
    const successor = { ...candidate, fingerprint: earlier.fingerprint };
    if (blocks(earlier) && earlier.fate !== 'hint') {
      candidates.push(earlier);
      successors.set(earlier.fingerprint, successor);
    } else {
      candidates.push(successor);
    }
  }
  return { candidates: [...[...unpaired].filter(({ fate }) => fate !== 'hint'), ...candidates], successors };
}

function isSame({ finding, claims }: Candidate, earlier: Recalled): boolean {
  const { file, side, line, category, title } = earlier.finding;
  const isClaimed = claims === earlier.fingerprint;
  if (finding.file !== file || finding.side !== side || !(isClaimed || finding.category === category)) return false;
  if (line === null)
    return finding.line === null
      ? isClaimed || finding.title === title
      : isClaimed && finding.line === earlier.formerLine;
  return overlaps(finding, earlier.finding);
}
