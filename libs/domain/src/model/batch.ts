import type { ChangedFile } from './change';
import { GOES_ON, wholeCharacter } from './cuts';
import { describeFile } from './diff';

export const CHARACTERS_PER_TOKEN = 3.5;

/** Close enough to plan with. A character outside ASCII tends to be a token by itself. */
export function estimateTokens(text: string): number {
  const ascii = text.replace(/[^\0-\x7f]+/g, '').length;
  return Math.ceil(ascii / CHARACTERS_PER_TOKEN) + text.length - ascii;
}

const MAX_BATCH_TOKENS = 60_000;
const UNKNOWN_WINDOW_BATCH_TOKENS = 40_000;

/** A quarter of the window, which leaves the rest for what the agent reads and writes. */
export const batchTokens = (contextWindow: number | undefined): number =>
  contextWindow ? Math.min(Math.floor(contextWindow / 4), MAX_BATCH_TOKENS) : UNKNOWN_WINDOW_BATCH_TOKENS;

/** Packs items in order, into groups of at most `capacity`. An item over it gets a group of its own. */
export function pack<Item>(items: readonly Item[], sizeOf: (item: Item) => number, capacity: number): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = sizeOf(item);
    const current = groups.at(-1);
    if (current && size <= room) {
      current.push(item);
      room -= size;
    } else {
      groups.push([item]);
      room = capacity - size;
    }
  }
  return groups;
}

/** A file's numbered diff, or a part of it. */
export interface Piece {
  readonly file: ChangedFile;
  /** As in `2 of 3`; empty for a whole file. */
  readonly part: string;
  readonly diff: string;
  readonly tokens: number;
}

export const headingOf = ({ file, part }: Pick<Piece, 'file' | 'part'>): string =>
  `FILE ${describeFile(file)}${part && `, part ${part}`}`;

export function pieceOf(file: ChangedFile, diff: string, part = ''): Piece {
  return { file, part, diff, tokens: estimateTokens(headingOf({ file, part })) + estimateTokens(diff) + 1 };
}

export const tokensOf = (pieces: readonly Piece[]): number => pieces.reduce((sum, { tokens }) => sum + tokens, 0);

export const pathsOf = (pieces: readonly Piece[]): string[] => [...new Set(pieces.map(({ file }) => file.path))];

const PART_LABEL_TOKENS = 10;

/** Cuts between hunks where it can, else between lines, and else within one. */
export function split(piece: Piece, capacity: number): Piece[] {
  if (piece.tokens <= capacity) return [piece];
  const room = capacity - estimateTokens(headingOf(piece)) - PART_LABEL_TOKENS;
  const sizeOf = (text: string) => estimateTokens(`${text}\n`);
  const fits = (text: string) => sizeOf(text) <= room;
  const units = piece.diff
    .split(/\n(?=@@ )/)
    .flatMap((hunk) => (fits(hunk) ? [hunk] : hunk.split('\n')))
    .flatMap((line) => (fits(line) ? [line] : splitLine(line, room)));
  const parts = pack(units, sizeOf, room);
  const within = piece.part && ` of part ${piece.part}`;
  return parts.map((part, index) => pieceOf(piece.file, part.join('\n'), `${index + 1} of ${parts.length}${within}`));
}

/** Both parts hold the code around a cut, so that one of them has a statement whole. */
const OVERLAP = 200;
const MIN_PART_LENGTH = 4 * OVERLAP;

/** Each part keeps the line's number and sign. */
function splitLine(line: string, room: number): string[] {
  const gutter = /^(?:\d+ [+ ]| + -) /.exec(line)?.[0] ?? '';
  const code = line.slice(gutter.length);
  const partOf = (start: number, end: number) =>
    [gutter, start > 0 ? GOES_ON : '', code.slice(start, end), end < code.length ? GOES_ON : ''].join('');

  const parts: string[] = [];
  for (let [start, end] = [0, 0]; end < code.length; start = wholeCharacter(code, end - OVERLAP)) {
    let length = Math.min(code.length - start, Math.max(Math.floor(room * CHARACTERS_PER_TOKEN), MIN_PART_LENGTH));
    while (length > MIN_PART_LENGTH && estimateTokens(partOf(start, start + length)) >= room) {
      length = Math.floor(length * 0.9);
    }
    end = wholeCharacter(code, start + length);
    parts.push(partOf(start, end));
  }
  return parts;
}

/** The same pieces in groups of at most `capacity`, for a model with a smaller window. */
export const repack = (pieces: readonly Piece[], capacity: number): Piece[][] =>
  pack(
    pieces.flatMap((piece) => split(piece, capacity)),
    ({ tokens }) => tokens,
    capacity,
  );

/** Below this, the diff is not what filled the context. */
const MIN_TOKENS_TO_SPLIT = 1000;

/** Smaller batches to try after an overflow. `undefined` when there is nothing to gain. */
export function halve(pieces: readonly Piece[]): Piece[][] | undefined {
  const [first] = pieces;
  if (!first) return undefined;
  if (pieces.length === 1) {
    const parts = first.tokens < MIN_TOKENS_TO_SPLIT ? [] : split(first, first.tokens * 0.6);
    return parts.length > 1 ? parts.map((part) => [part]) : undefined;
  }
  const half = tokensOf(pieces) / 2;
  let sum = 0;
  const beforeMiddle = pieces.filter(({ tokens }) => (sum += tokens) <= half).length;
  const cut = Math.max(beforeMiddle, 1);
  return [pieces.slice(0, cut), pieces.slice(cut)];
}

export interface Batch {
  /** From 1. */
  readonly number: number;
  readonly pieces: readonly Piece[];
}
