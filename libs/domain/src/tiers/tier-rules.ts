import type { Change } from '../change/change';
import { namesOf, type ChangedFile } from '../change/changed-file';
import { matcherFor } from '../change/globs';
import { STEERING_PATHS } from '../change/risk';
import { defaultSkipRule } from '../change/skip-rules';
import type { Policy } from '../config/policy';
import type { Tier } from '../review/review';

export interface TierChoice {
  readonly tier: Tier;
  /** Names what decided, as in `rule:risk_path(infra/**)`. */
  readonly reason: string;
}

/** `.txt` is left out, because of `requirements.txt` and `CMakeLists.txt`; and `.mdx`, which runs. */
const PROSE = ['*.{md,markdown,rst,adoc}', '{LICENSE,LICENCE,NOTICE,README,CHANGELOG,AUTHORS,COPYING}{,.txt}'];

const changedLineCount = ({ diff }: ChangedFile): number => (diff.kind === 'text' ? diff.added + diff.removed : 0);

export const reviewableFiles = (change: Change, policy: Policy): ChangedFile[] =>
  change.files.filter((file) => !defaultSkipRule(file, change, policy));

/** The first rule that fires. A few lines of code off the risk paths are for triage to decide. */
export function tierByRules(change: Change, policy: Policy): TierChoice & { readonly needsTriage?: boolean } {
  const { trivial_lines, lite_lines, oversized_lines, oversized_files } = policy.tiers;
  const isProsePath = matcherFor(PROSE, { ignoreCase: true });
  const isSteering = matcherFor(STEERING_PATHS, { ignoreCase: true });
  const isInert = (file: ChangedFile) =>
    !namesOf(file).some(isSteering) &&
    (namesOf(file).every(isProsePath) ||
      ['lockfile', 'generated'].includes(defaultSkipRule(file, change, policy) ?? ''));
  if (change.files.every(isInert)) return { tier: 'trivial', reason: 'rule:only_lockfiles_generated_or_prose' };

  const files = reviewableFiles(change, policy);
  const lines = files.reduce((sum, file) => sum + changedLineCount(file), 0);
  if (files.some(({ diff }) => diff.kind === 'too_large')) return { tier: 'oversized', reason: 'rule:oversized_diff' };
  if (lines > oversized_lines)
    return { tier: 'oversized', reason: `rule:oversized_lines(${lines} > ${oversized_lines})` };
  if (files.length > oversized_files) {
    return { tier: 'oversized', reason: `rule:oversized_files(${files.length} > ${oversized_files})` };
  }
  const risk = change.files.map(change.riskOf).find(Boolean);
  if (risk) return { tier: 'full', reason: `rule:risk_path(${risk})` };
  if (files.length === 0) return { tier: 'trivial', reason: 'rule:no_reviewable_files' };
  if (lines >= lite_lines) return { tier: 'full', reason: `rule:lite_lines(${lines} >= ${lite_lines})` };
  if (lines >= trivial_lines) return { tier: 'lite', reason: `rule:lite_lines(${lines} < ${lite_lines})` };
  return { tier: 'lite', reason: `rule:trivial_lines(${lines} < ${trivial_lines})`, needsTriage: true };
}
