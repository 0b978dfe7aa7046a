/** The other words in which models give a finding. Only those whose meaning is plain are here. */
import { oneLine, shorten } from '../../model/text';
import type { JsonFields } from '../tools/arguments';

const TITLE_LENGTH = 100;

const meanings = <Meaning>(...entries: readonly (readonly [Meaning, string])[]) =>
  new Map(entries.flatMap(([meaning, words]) => words.split(' ').map((word) => [word, meaning] as const)));

/** `medium` and `warning` could be either, so they are asked for again. */
const SEVERITIES = meanings(
  ['blocking', 'blocking blocker block critical high major severe serious error fatal mustfix p0 p1'],
  [
    'suggestion',
    'suggestion suggest nonblocking minor low nit nitpick trivial info informational note optional style p3 p4',
  ],
);

const CONFIDENCES = meanings([1, 'certain'], [0.9, 'high veryhigh'], [0.6, 'medium moderate'], [0.3, 'low verylow']);

const STATUSES = meanings(
  ['pass', 'pass passed ok true yes'],
  ['fail', 'fail failed failure false no'],
  ['n/a', 'na notapplicable skip skipped'],
);

export const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';

const wordOf = (value: unknown) =>
  textOf(value)
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, '');

const firstGiven = (fields: JsonFields, names: string): unknown =>
  names
    .split(' ')
    .map((name) => fields[name])
    .find((value) => value !== undefined && value !== '');

export function plainFinding(fields: JsonFields): JsonFields {
  const severity = firstGiven(fields, 'severity level priority');
  const title = firstGiven(fields, 'title summary issue');
  const explanation = firstGiven(fields, 'explanation description message body details comment') ?? title;
  const [firstSentence = ''] = oneLine(textOf(explanation)).split(/\.(?: |$)/);
  const [line, endOfRange] = linesIn(firstGiven(fields, 'line line_number start_line line_start lines'));
  return {
    ...fields,
    file: firstGiven(fields, 'file path file_path filepath file_name filename'),
    line,
    end_line: linesIn(firstGiven(fields, 'end_line line_end'))[0] ?? endOfRange,
    title: title ?? shorten(firstSentence, TITLE_LENGTH),
    explanation,
    severity: SEVERITIES.get(wordOf(severity)) ?? severity,
    confidence: confidenceIn(fields.confidence),
  };
}

/** As in `4`, `"L4"`, `"4-6"` and `[4, 6]`. */
function linesIn(value: unknown): number[] {
  const text = [value].flat().map(textOf).join('-').trim();
  const [, ...ends] = /^(?:L|lines? )?(\d+)(?: ?(?:[-–]|\.\.|to) ?L?(\d+))?$/i.exec(text) ?? [];
  return ends.filter(Boolean).map(Number);
}

/** A number from 2 to 10 could be on any scale, so it says nothing. */
function confidenceIn(value: unknown): unknown {
  const text = textOf(value).trim();
  const isPercent = text.endsWith('%') || Number(text) > 10;
  return isPercent ? parseFloat(text) / 100 : (CONFIDENCES.get(wordOf(value)) ?? value);
}

export const plainCheck = (fields: JsonFields): JsonFields => ({
  ...fields,
  status: STATUSES.get(wordOf(fields.status)),
});
