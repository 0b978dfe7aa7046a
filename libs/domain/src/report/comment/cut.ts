import type { SizeLimit } from '../../model/limits';
import type { Row } from '../../model/review';
import { byteLength } from '../../review/redaction/encodings';
import { clipRow, findingsHeading, fullRow, titleRow, type RowStyle } from './finding-rows';
import type { Opening } from './opening';
import { paragraphs } from './structure';
import { isBlocking } from './wording';

const CUT_NOTE = '**Cut to fit the size limit.**';
const TITLE_LENGTH = 200;
const TEXT_LENGTHS = [300, 3000, Infinity];
const SEPARATOR = '\n\n'.length;

export const sizeOf = (text: string, { unit }: SizeLimit): number =>
  unit === 'bytes' ? byteLength(text) : text.length;

export interface Essentials extends Opening {
  readonly marker: string;
  readonly rows: readonly Row[];
  /** The notes and the footer. */
  readonly closing: readonly string[];
}

/**
 * The last resort. Cutting the text itself could end inside a fence or a tag, so whole parts are given room instead,
 * the most important first, and written in the default order.
 */
export function cutToFit(comment: Essentials, style: RowStyle, limit: SizeLimit): string {
  let room = limit.size + SEPARATOR;
  const cost = (part: string): number => (part === '' ? 0 : sizeOf(part, limit) + SEPARATOR);
  const admit = (part: string, replaced = ''): string => {
    const growth = cost(part) - cost(replaced);
    if (growth > room) return replaced;
    room -= growth;
    return part;
  };

  const marker = admit(comment.marker);
  if (marker === '') return '';
  const heading = admit(comment.heading);
  const note = admit(CUT_NOTE);
  const blockers = comment.rows
    .filter(({ finding }) => isBlocking(finding))
    .map((row) => ({ row, text: admit(titleRow(clipRow(row, TITLE_LENGTH), style)) }))
    .filter(({ text }) => text !== '');
  const overview = comment.overview.map((part) => admit(part));
  const failures = comment.failures.map((part) => admit(part));
  const findings = blockers.length > 0 ? admit(findingsHeading(comment.rows)) : '';
  for (const length of TEXT_LENGTHS) {
    for (const each of blockers) each.text = admit(fullRow(clipRow(each.row, length), style, true), each.text);
  }
  const closing = comment.closing.map((part) => admit(part));

  const rows = blockers.map(({ text }) => text);
  return paragraphs([marker, heading, ...overview, ...failures, findings, ...rows, note, ...closing]);
}
