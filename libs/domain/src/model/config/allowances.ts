import * as z from 'zod';
import { matcherFor } from '../globs';
import { globList, listOf } from './fields';

const CHECK_NAMES = ['secret', 'conflict_marker', 'direction_control'] as const;

export type CheckName = (typeof CHECK_NAMES)[number];

const allowance = z.strictObject({
  paths: globList.refine((paths) => paths.length > 0, 'expected at least one pattern'),
  check: z.enum(CHECK_NAMES).optional(),
  reason: z.string().trim().nullish(),
});

/** `rules.allow`. */
export const allowances = listOf(allowance);

export type RuleAllowance = z.output<typeof allowance>;

/** Why the policy lets a check's findings in this file pass, if it does. */
export function whyAllowed(allow: readonly RuleAllowance[], path: string, name: CheckName): string | undefined {
  for (const { paths, check = name, reason } of allow) {
    const pattern = check === name ? paths.find((each) => matcherFor([each])(path)) : undefined;
    if (pattern !== undefined) return `rules.allow lists ${pattern}${reason ? `: ${reason}` : '.'}`;
  }
  return undefined;
}
