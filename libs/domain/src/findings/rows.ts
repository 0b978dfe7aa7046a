import type { Review } from '../review/review';
import { byRank, type Finding } from './finding';

export interface SkillFinding {
  readonly skill: string;
  readonly finding: Finding;
}

/** One problem, as people see it: the leading finding, and what other skills said of the same place. */
export interface Row extends SkillFinding {
  readonly duplicates: readonly SkillFinding[];
}

/** In order of rank. A row with a blocking finding is always led by one. */
export function rowsOf(review: Pick<Review, 'skills'>): Row[] {
  const all = review.skills.flatMap((skill) => skill.findings.map((finding) => ({ skill: skill.name, finding })));
  const duplicates = all.filter(({ finding }) => finding.duplicateOf !== null);
  return all
    .filter(({ finding }) => finding.duplicateOf === null)
    .sort((a, b) => byRank(a.finding, b.finding))
    .map((lead) => ({
      ...lead,
      duplicates: duplicates.filter(({ finding }) => finding.duplicateOf === lead.finding.fingerprint),
    }));
}
