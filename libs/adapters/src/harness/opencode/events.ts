import type { Tokens } from '@pragent/domain';
import * as z from 'zod';

const count = z.number().catch(0);

const tokens = z
  .object({ input: count, output: count, reasoning: count, cache: z.object({ read: count, write: count }) })
  .transform(({ cache, ...rest }): Tokens => ({ ...rest, cacheRead: cache.read, cacheWrite: cache.write }));

const error = z.object({
  name: z.string().catch('an error'),
  data: z
    .object({ message: z.string().optional(), statusCode: z.number().optional(), isRetryable: z.boolean().optional() })
    .catch({}),
});

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start') }),
  z.object({ type: z.literal('text'), part: z.object({ text: z.string(), synthetic: z.boolean().optional() }) }),
  z.object({
    type: z.literal('tool_use'),
    part: z.object({ tool: z.string(), state: z.object({ input: z.record(z.string(), z.unknown()).catch({}) }) }),
  }),
  z.object({
    type: z.literal('step_finish'),
    part: z.object({ reason: z.string().catch('unknown'), tokens: tokens.optional().catch(undefined) }),
  }),
  z.object({ type: z.literal('error'), error }),
]);

const record = z.looseObject({ type: z.string(), sessionID: z.string() });

export type OpencodeError = z.output<typeof error>;
export type OpencodeEvent = z.output<typeof event>;

export interface Line {
  readonly record: z.output<typeof record>;
  /** Absent for the kinds that decide nothing. */
  readonly event: OpencodeEvent | undefined;
}

/** One line of `opencode run --format json`. `undefined` for anything else, such as what a plugin prints. */
export function readLine(line: string): Line | undefined {
  try {
    const parsed = record.parse(JSON.parse(line));
    return { record: parsed, event: event.safeParse(parsed).data };
  } catch {
    return undefined;
  }
}
