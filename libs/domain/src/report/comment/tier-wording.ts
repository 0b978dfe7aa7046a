const WORDINGS: readonly (readonly [RegExp, string])[] = [
  [/^rule:only_lockfiles_generated_or_prose$/, 'only lockfiles, generated files or prose'],
  [/^rule:no_reviewable_files$/, 'no file to read'],
  [/^rule:oversized_diff$/, 'a very large diff'],
  [/^rule:\w+_lines\(1 .*/, '1 line'],
  [/^rule:\w+_lines\((\d+) .*/, '$1 lines'],
  [/^rule:oversized_files\((\d+) .*/, '$1 files'],
  [/^rule:risk_path\((.*)\)$/, 'touches `$1`'],
  [/^rule:earlier_blocker$/, 'an earlier blocker'],
  [/^rule:fork$/, 'from a fork'],
  [/^triage:(.*?)\.?$/, 'triage: $1'],
  [/^triage_failed.*/, 'triage failed'],
  [/^skills_named$/, 'the skills were named'],
  [/^forced\((.*)\)$/, 'set by $1'],
];

/** A `tier_reason`, for people. It may quote a model or a config file. */
export function tierWording(reason: string): string {
  const [pattern, words] = WORDINGS.find(([each]) => each.test(reason)) ?? [];
  return pattern && words ? reason.replace(pattern, words) : reason;
}
