import type { Finding } from '../findings/finding';
import type { Failure, Review, SkillReview, SkillVerdict, Verdict } from './review';

const hasBlocker = (findings: readonly Finding[]) => findings.some(({ severity }) => severity === 'blocking');

export function skillVerdict(findings: readonly Finding[], failures: readonly Failure[]): SkillVerdict {
  // Silence from a run that never finished says nothing about its files.
  if (failures.length > 0) return 'failed';
  return hasBlocker(findings) ? 'has_blocking_issues' : 'no_blocking_issues';
}

export function reviewVerdict(skills: readonly SkillReview[]): Verdict {
  if (skills.some(({ findings }) => hasBlocker(findings))) return 'has_blocking_issues';
  if (skills.some(({ verdict }) => verdict === 'failed')) return 'failed';
  const byModel = skills.some(({ model, files }) => model !== null && files.reviewed.length + files.carried.length > 0);
  return byModel ? 'no_blocking_issues' : 'not_reviewed';
}

export const FAIL_ON = ['never', 'blocking', 'failure'] as const;
export type FailOn = (typeof FAIL_ON)[number];

export function fails({ verdict, override }: Review, failOn: FailOn): boolean {
  if (override || failOn === 'never') return false;
  return verdict === 'has_blocking_issues' || (verdict === 'failed' && failOn === 'failure');
}
