import { ReviewError, toResult, toSarif, type DryRun, type RenderedComment, type Review } from '@pragent/domain';
import type { Host } from '../invocation';
import { dryRunReport } from '../terminal/dry-run-report';
import { reviewReport } from '../terminal/review-report';
import { screenOf } from '../terminal/screen';
import type { Format, ReviewFlags } from './flags';

export function chooseFormat({ format, dryRun }: ReviewFlags, { stdout }: Host): Format {
  if (dryRun && format === 'sarif') {
    throw new ReviewError('usage', 'a dry run has no findings for SARIF; use --format text or json');
  }
  return format ?? (stdout.isTTY ? 'text' : 'markdown');
}

const json = (value: unknown) => JSON.stringify(value, undefined, 2);

export function formatReview(
  review: Review,
  format: Format,
  comment: () => RenderedComment,
  { stdout, env }: Host,
): string {
  if (format === 'text') return reviewReport(review, screenOf(stdout, env));
  if (format === 'sarif') return json(toSarif(review));
  return format === 'markdown' ? comment().markdown : json(toResult(review, comment()));
}

export function formatDryRun(plan: DryRun, format: Format, { stdout, env }: Host): string {
  if (format !== 'json') return dryRunReport(plan, screenOf(stdout, env));
  return json({ schema_version: 1, status: 'dry_run', ...(snakeCased(plan) as object) });
}

function snakeCased(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(snakeCased);
  if (typeof value !== 'object' || value === null) return value;
  const snake = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [snake(key), snakeCased(field)]));
}
