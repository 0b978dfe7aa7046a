import * as z from 'zod';
import { ReviewError } from '../../model/errors';

const HOUR_MS = 3_600_000;
// No `m`: it could be minutes or months.
const UNIT_MS: Readonly<Record<string, number>> = { h: HOUR_MS, d: 24 * HOUR_MS, w: 7 * 24 * HOUR_MS };

/** The moment that `--since` names. A date starts at midnight UTC, as the report's days and months do. */
export function readSince(text: string, now: number): number {
  const [, amount, unit = ''] = /^(\d{1,4}) ?([a-z])$/.exec(text.trim().toLowerCase()) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs) return now - Number(amount) * unitMs;

  const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text.trim());
  if (moment.success) return Date.parse(moment.data);
  const forms = 'a date such as 2026-03-01 or 2026-03-01T09:00:00Z, or an age such as 12h, 30d or 8w';
  throw new ReviewError('usage', `--since takes ${forms}, not ${JSON.stringify(text)}`);
}
