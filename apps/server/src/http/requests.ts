import { isRepoName } from '@pragent/adapters/server';
import * as z from 'zod';
import { reviewId } from '../queue/review-record';

const repo = z.string().refine(isRepoName, 'expected a name such as acme/shop');

export const newReview = z.strictObject({
  forge: z.string().describe('The id of a forge in the config'),
  repo,
  number: z.int32().min(1),
});

export const listQuery = z.strictObject({
  repo: repo.optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: reviewId.optional().describe('The next_cursor of the page before'),
});

export const statsQuery = z.strictObject({
  days: z.coerce.number().int().min(1).max(366).default(30).describe('Today, in UTC, and the days before it'),
});
