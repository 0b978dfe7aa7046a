/** One click commits a replacement, so it is offered only when it is certain which whole lines it was written for. */
import type { ReportedFinding } from '../../agent/runs/review-answer';
import { linesOf } from '../../model/diff';
import { visible } from '../../model/text';
import { spellingsOf, squash, type LineRange } from './quotes';

const MAX_LINES = 10;

interface QuotedPlace extends LineRange {
  /** Of the whole file. */
  readonly lines: readonly string[];
  readonly quote: string;
}

type ReportedFix = Pick<ReportedFinding, 'suggestion' | 'suggested_fix'>;

/** The advice, and below it any code, which nothing applies. */
export function fixAsText({ suggestion = '', suggested_fix: advice = '' }: ReportedFix): string {
  const code = codeOf(suggestion).join('\n');
  const fence = '`'.repeat((code.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length + 1), 3));
  return [advice.trim(), code && `${fence}\n${code}\n${fence}`].filter(Boolean).join('\n\n');
}

/** A replacement if it is certain, and else text. Code that would change nothing is left out. */
export function fixAt(place: QuotedPlace, reported: ReportedFix, isPlaceCertain: boolean) {
  const code = codeOf(reported.suggestion ?? '');
  const old = place.lines.slice(place.line - 1, place.endLine);
  const fresh = isPlaceCertain ? replacementOf(old, code, place) : undefined;
  const suggestedFix = fixAsText({ ...reported, suggestion: '' });
  const isIdle = (lines: readonly string[]) =>
    lines.length === old.length && lines.every((line, at) => isSame(line, old[at]));
  if (isIdle(fresh ?? code)) return { suggestion: '', suggestedFix };
  return fresh ? { suggestion: fresh.join('\n'), suggestedFix } : { suggestion: '', suggestedFix: fixAsText(reported) };
}

/** The code without a fence around it, or blank lines. */
function codeOf(suggestion: string): string[] {
  const lines = linesOf(suggestion.replace(/^\s*\n/, '').trimEnd());
  const isFenced = lines.length > 2 && /^\s*```\w*$/.test(lines[0] ?? '') && lines.at(-1)?.trim() === '```';
  return isFenced ? lines.slice(1, -1) : lines;
}

function replacementOf(old: readonly string[], code: readonly string[], place: QuotedPlace) {
  if (code.length === 0 || Math.max(code.length, old.length) > MAX_LINES) return undefined;
  const [only = ''] = code;
  // Models trim a single line. With more, nothing tells whether the others were trimmed too.
  const fresh = code.length === 1 && indentOf(only) === '' ? [indentOf(old[0] ?? '') + only] : code;
  return CONDITIONS.every((holds) => holds(old, fresh, place)) ? fresh : undefined;
}

type Condition = (old: readonly string[], fresh: readonly string[], place: QuotedPlace) => boolean;

const indentOf = (line: string) => line.slice(0, line.length - line.trimStart().length);
const isSame = (a = '', b = '') => a.trimEnd() === b.trimEnd();
const joined = (lines: readonly string[]) => squash(lines.join(''));
const wordsIn = (lines: readonly string[]): string[] => lines.join(' ').match(/[\p{L}\d_]+/gu) ?? [];

/** What the lines hold besides the quote must come again. If not, the code may be meant for the quote alone. */
const keepsWhatWasNotQuoted: Condition = (old, fresh, { quote }) => {
  const [before, after] = [joined(old), joined(fresh)];
  const needle = spellingsOf(quote).find((each) => before.includes(each)) ?? '';
  const [prefix = '', suffix = '', ...more] = before.split(needle);
  const fits = after.length >= prefix.length + suffix.length;
  return more.length === 0 && fits && after.startsWith(prefix) && after.endsWith(suffix);
};

/** Fewer lines may stand for a part of the old ones. So may as many, if they begin or end on another of those. */
const coversAllLines: Condition = (old, fresh) => {
  const [keepsFirst, keepsLast] = [isSame(old[0], fresh[0]), isSame(old.at(-1), fresh.at(-1))];
  if (fresh.length < old.length) return fresh.length > 1 && keepsFirst && keepsLast;
  const isOld = (line: string | undefined) => old.length > 1 && old.some((each) => isSame(each, line));
  const keepsOneEnd = old.length === 1 || fresh.length === old.length || (keepsFirst && keepsLast);
  return keepsOneEnd && (keepsFirst || !isOld(fresh[0])) && (keepsLast || !isOld(fresh.at(-1)));
};

/** Code that repeats a line from around the place would put it there twice. */
const staysInPlace: Condition = (old, fresh, { lines, line, endLine }) => {
  const around = [
    ...lines
      .slice(Math.max(line - 1 - MAX_LINES, 0), line - 1)
      .filter(squash)
      .slice(-1),
    lines.slice(endLine, endLine + MAX_LINES).find(squash),
  ];
  const times = (within: readonly string[], text: string | undefined) =>
    within.filter((each) => isSame(each, text)).length;
  return around.every((neighbour) => neighbour === undefined || times(fresh, neighbour) <= times(old, neighbour));
};

const keepsIndentation: Condition = (old, fresh) => {
  const [least = ''] = old
    .filter(squash)
    .map(indentOf)
    .sort((a, b) => a.length - b.length);
  const isInside = fresh.filter(squash).every((line) => line.startsWith(least));
  return isInside && indentOf(old[0] ?? '') === indentOf(fresh[0] ?? '');
};

/** It leaves the same brackets open, and ends as the old lines do where the syntax depends on that. */
const keepsSyntax: Condition = (old, fresh) => {
  const [before, after] = [joined(old), joined(fresh)];
  const depth = (code: string, [open = '', close = '']: string) => code.split(open).length - code.split(close).length;
  const ending = /[;,:\\]$/.exec(before)?.[0];
  const endsAlike = ending === undefined || after.endsWith(ending) || (ending === ';' && after.endsWith('}'));
  return endsAlike && ['()', '[]', '{}'].every((pair) => depth(before, pair) === depth(after, pair));
};

/** Advice in words, a diff, numbered lines, and an ellipsis in place of code. */
const NOT_CODE = [
  /^\s*(?:[A-Z][a-z]+|add|change|consider|remove|replace|use) (?![=+*/-])/,
  /^\s*(?:[-+]|@@ |\d+(?:\t|: | [+ ] ))/m,
  /^[ \t]*(?:(?:\/\/|#|\/\*|--|<!--)[ \t]*)?(?:\.\.\.(?![\w$])|…)|(?:existing|rest of the|remaining) code/im,
];

const isCode: Condition = (old, fresh) => {
  const [words, kept] = [wordsIn(old), new Set(wordsIn(fresh))];
  const isAlike = words[0] === wordsIn(fresh)[0] || words.filter((word) => kept.has(word)).length * 2 >= words.length;
  return isAlike && NOT_CODE.every((sign) => sign.test(old.join('\n')) || !sign.test(fresh.join('\n')));
};

/** The model saw control characters spelled out. */
const wasSeenAsItIs: Condition = (old) => old.every((line) => visible(line) === line);

const CONDITIONS = [
  wasSeenAsItIs,
  keepsWhatWasNotQuoted,
  coversAllLines,
  staysInPlace,
  keepsIndentation,
  keepsSyntax,
  isCode,
];
