import * as z from 'zod';
import { DEFAULT_RISK_PATHS } from '../change/risk';
import { DEFAULT_SENSITIVE_PATHS } from '../change/sensitive';
import { DEFAULT_LAYOUT, layoutProblem } from '../render';
import { globList, listOf, without, yesOrNo } from './fields';

const usd = z.number().nonnegative();

/** `.pragent/config.yml`. Keys keep the file's spelling, so that a message can name them. */
export const policySchema = z.strictObject({
  version: z.literal(1).default(1),
  min_confidence: z.number().min(0).max(1).default(0.5),
  max_comments: z.int().nonnegative().default(10),
  max_cost_usd: z.union([usd, z.literal('none')], { error: 'expected an amount in USD, or none' }).default(5),
  prices: z
    .record(
      z.string(),
      z.strictObject({ input: usd, output: usd, cache_read: usd.optional(), cache_write: usd.optional() }),
    )
    .default({}),
  cache_ttl: z.enum(['5m', '1h']).default('5m'),
  review_deleted: yesOrNo.default(true),
  sensitive_paths: globList.default(DEFAULT_SENSITIVE_PATHS),
  tiers: z.strictObject({ risk_paths: globList.default(DEFAULT_RISK_PATHS) }).prefault({}),
  language: z
    .string()
    .regex(/^\p{L}[\p{L}\p{M} _-]{1,39}$/u, 'expected the code or name of a language, such as de')
    .default('en'),
  comment: z
    .strictObject({
      layout: listOf(z.string())
        .superRefine(without(layoutProblem))
        .default(DEFAULT_LAYOUT.map(({ block }) => block)),
      short: yesOrNo.default(false),
    })
    .prefault({}),
});

export type Policy = Readonly<z.output<typeof policySchema>>;
