import { blocks, type Candidate } from './candidate';
import { byRank } from './finding';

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
