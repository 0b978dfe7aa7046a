import { messageOf } from '@pragent/domain';
import * as z from 'zod';

const causeSchema = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  cause: z.unknown().optional(),
  errors: z.array(z.unknown()).optional(),
});

/** `fetch` says only "fetch failed", and keeps the reason in a chain of causes. */
export function rootCause(error: unknown): string {
  const { data } = causeSchema.safeParse(error);
  if (!data) return messageOf(error);
  const deeper = data.cause ?? data.errors?.[0];
  if (deeper) return rootCause(deeper);
  const { message, code } = data;
  return typeof code === 'string' && !message.includes(code) ? `${message.trim()} (${code})` : message;
}
