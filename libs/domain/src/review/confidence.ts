import { plural } from '../text/words';
import type { Review, SkillReview, SkipRule } from './review';

const BLOCKER_CAP = 3;
const UNSEEN_FILE_CAP = 4;
const CAPPING_RULES: readonly SkipRule[] = [
  'deleted',
  'binary',
  'vendored',
  'lockfile',
  'generated',
  'sensitive',
  'submodule',
];

export type Confidence =
  /** `cappedBy` says what lowered the model's score, such as "1 blocking finding". */
  | { readonly kind: 'scored'; readonly score: number; readonly reason: string; readonly cappedBy?: string }
  /** A score was given, but the skill failed. */
  | { readonly kind: 'not_scored' }
  | { readonly kind: 'none' };

export function skillConfidence(skill: SkillReview): Confidence {
  if (skill.confidence === null) return { kind: 'none' };
  if (skill.verdict === 'failed') return { kind: 'not_scored' };
  const unseen = skill.files.skipped.filter(({ rule }) => CAPPING_RULES.includes(rule)).length;
  const scored = { kind: 'scored', score: skill.confidence, reason: skill.confidenceReason } as const;
  const afterSkips =
    unseen > 0 && scored.score > UNSEEN_FILE_CAP
      ? { ...scored, score: UNSEEN_FILE_CAP, cappedBy: `${plural(unseen, 'file')} skipped` }
      : scored;
  return capForBlockers(afterSkips, [skill]);
}

/** The lowest of the skills' scores. A blocker caps it even when a skill without a score, such as `rules`, found it. */
export function reviewConfidence({ skills }: Pick<Review, 'skills'>): Confidence {
  const all = skills.map(skillConfidence);
  if (all.every(({ kind }) => kind === 'none')) return { kind: 'none' };
  const [lowest] = all.filter((each) => each.kind === 'scored').sort((a, b) => a.score - b.score);
  if (!lowest || skills.some(({ verdict }) => verdict === 'failed')) return { kind: 'not_scored' };
  return capForBlockers(lowest, skills);
}

function capForBlockers(confidence: Confidence & { kind: 'scored' }, skills: readonly SkillReview[]): Confidence {
  const blockers = skills.flatMap(({ findings }) => findings).filter(({ severity }) => severity === 'blocking');
  if (blockers.length === 0 || confidence.score <= BLOCKER_CAP) return confidence;
  return { ...confidence, score: BLOCKER_CAP, cappedBy: plural(blockers.length, 'blocking finding') };
}
