import { randomBytes } from 'node:crypto';
import * as z from 'zod';

const END_STATES = ['completed', 'superseded', 'cancelled', 'error'] as const;
export type EndState = (typeof END_STATES)[number];

const timestamp = z.iso.datetime();

/** A review, as the API shows it. */
export const reviewRecord = z.object({
  id: z.string(),
  state: z.enum(['queued', 'running', ...END_STATES]),
  forge: z.string(),
  repo: z.string(),
  number: z.coerce.number().int(),
  trigger: z.string().describe('What first asked for it, such as push, command, api or sweep'),
  head: z.string().optional(),
  attempts: z.coerce.number().int(),
  reason: z.string().optional().describe('Why it waits for another attempt, or ended with no published review'),
  verdict: z.string().optional(),
  created_at: timestamp,
  finished_at: timestamp.optional(),
});

export type ReviewRecord = z.output<typeof reviewRecord>;

/** Ids sort by the time of their making. */
export const firstIdAt = (time: number): string => time.toString(16).padStart(12, '0');
export const newReviewId = (time: number): string => firstIdAt(time) + randomBytes(10).toString('hex');
export const reviewId = z.string().regex(/^[\da-f]{32}$/, 'expected the id of a review');
