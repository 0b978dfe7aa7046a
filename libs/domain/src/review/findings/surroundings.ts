import { excerptOf, overlaps } from '../../model/candidate';
import { linesOf } from '../../model/diff';
import type { DraftFinding } from '../../model/finding';
import { digest } from '../../model/text';
import type { Evidence } from './ground';
import { findQuote, squash, type LineRange } from './quotes';

const LINES_EACH_SIDE = 6;
const DIGITS_A_LINE = 3;
const LINE_HASH = new RegExp(`.{${DIGITS_A_LINE}}`, 'g');

/** Notes what stands around the finding, so that a later review can tell its code from a copy. */
export async function withSurroundings(finding: DraftFinding, evidence: Evidence): Promise<DraftFinding> {
  const { lines, copies } = await findCopies(finding, evidence);
  const own = copies.find((copy) => overlaps(finding, copy));
  return own ? { ...finding, surroundings: hashesAround(lines, own).join('') } : finding;
}

/** Moves an earlier finding to another copy of its quote, if that has more of its surroundings. */
export async function followSurroundings(finding: DraftFinding, evidence: Evidence): Promise<DraftFinding> {
  const { lines, copies } = await findCopies(finding, evidence);
  const before = new Set(finding.surroundings?.match(LINE_HASH));
  const counts = new Map(
    copies.map((copy) => [copy, new Set(hashesAround(lines, copy).filter((hash) => before.has(hash))).size]),
  );
  const shared = (copy: LineRange) => counts.get(copy) ?? 0;
  const distance = ({ line }: LineRange) => Math.abs(line - (finding.line ?? 0));
  const isOwn = (copy: LineRange) => Number(overlaps(finding, copy));
  const [best] = copies.toSorted((a, b) => shared(b) - shared(a) || isOwn(b) - isOwn(a) || distance(a) - distance(b));
  if (!best) return finding;
  const place = isOwn(best) ? {} : { ...best, excerpt: excerptOf(lines, best.line, best.endLine) };
  return { ...finding, ...place, surroundings: hashesAround(lines, best).join('') };
}

async function findCopies({ file, side, line, quote }: DraftFinding, { repository }: Evidence) {
  const content =
    side === 'head' && line !== null ? await repository.head.read(file).catch(() => undefined) : undefined;
  const lines = content?.kind === 'text' ? linesOf(content.text) : [];
  return { lines, copies: findQuote(lines, quote) };
}

function hashesAround(lines: readonly string[], { line, endLine }: LineRange): string[] {
  const above = lines.slice(Math.max(line - 1 - LINES_EACH_SIDE, 0), line - 1);
  const below = lines.slice(endLine, endLine + LINES_EACH_SIDE);
  // A blank line or a lone bracket is near every copy.
  const hashesOf = (side: string, texts: readonly string[]) =>
    texts
      .filter((text) => /[\p{L}\p{N}]/u.test(text))
      .map((text) => digest(side, squash(text)).slice(0, DIGITS_A_LINE));
  return [...hashesOf('above', above), ...hashesOf('below', below)];
}
