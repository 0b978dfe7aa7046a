import type { ReportedFinding } from '../../agent/runs/review-answer';
import { normalizePath, resolvePath } from '../../agent/tools/tool';
import { excerptOf, type Candidate } from '../../model/candidate';
import { namesOf, type Change, type Side } from '../../model/change';
import { changedLines } from '../../model/diff';
import { messageOf } from '../../model/errors';
import type { DraftFinding } from '../../model/finding';
import { oneLine } from '../../model/text';
import type { Repository } from '../../ports/repository';
import { anchorAt, findQuote, findShortenedQuote, squash, type LineRange } from './quotes';
import { readingsOf, type Quotable } from './readings';
import { fixAsText, fixAt } from './replacement';

const UNSTATED_CONFIDENCE = 0.8;
const MAX_BORROWED_QUOTE = 1000;
const MAX_ALIKE = 50;
/** Backticks or spaces around a name, and a line after it. */
const DECORATION = /^[`\s]+|(?:[:#]L?\d[\d:L-]{0,20})?`?\s?$/g;

interface Source extends Quotable {
  readonly side: Side;
  readonly changed: ReadonlySet<number>;
}

type Location = LineRange & { readonly source: Source };
export type Evidence = { readonly repository: Repository; readonly change: Change };

/** Puts a finding where its quote really is. A blocker that has no such place goes on without a line. */
export async function ground(skill: string, reported: ReportedFinding, evidence: Evidence): Promise<Candidate> {
  const { file, sources, unreadable } = await findFile(reported, evidence);
  const quote = reported.quote?.trim() ? reported.quote : '';
  const unplaced: DraftFinding = {
    file,
    side: 'head',
    line: null,
    endLine: null,
    severity: reported.severity,
    category: oneLine(reported.category ?? '').toLowerCase() || 'general',
    confidence: reported.confidence ?? UNSTATED_CONFIDENCE,
    title: oneLine(reported.title),
    explanation: reported.explanation,
    suggestedFix: fixAsText(reported),
    suggestion: '',
    quote,
    verified: null,
  };

  const claimed = claimedRange(reported);
  const places = placesOfQuote(quote, claimed, sources);
  const quoted = quote ? places[0] : placeOfClaim(claimed, sources);
  if (!quoted) {
    const isAboutWholeFile = !quote && sources.length > 0;
    const goesOn = reported.severity === 'blocking' || isAboutWholeFile || unreadable !== undefined;
    const anchor = squash(quote || unplaced.title);
    return {
      skill,
      finding: unplaced,
      anchor,
      claims: reported.fingerprint,
      unreadable,
      suppression: goesOn ? undefined : { reason: 'quote_not_found' },
    };
  }

  const { side, lines } = quoted.source;
  const isClaimRight = side === 'head' && claimed && contains(claimed, quoted) && claimed.endLine <= lines.length;
  const { line, endLine } = isClaimRight ? claimed : quoted;
  const keepsExtent = !claimed || reported.end_line === undefined || span(claimed) === endLine - line;
  const inHead = places.filter(({ source }) => source === quoted.source);
  const rivals = inHead.filter((place) => !isClaimRight || contains(claimed, place));
  const isShortened = quote !== '' && findQuote(lines, quote).length === 0;
  const isCertain =
    side === 'head' &&
    !isShortened &&
    rivals.length === 1 &&
    keepsExtent &&
    quoted.source.isReplaceable({ line, endLine });
  const code = lines.slice(line - 1, endLine).join('\n');
  const finding = {
    ...unplaced,
    side,
    line,
    endLine,
    ...fixAt({ lines, quote, line, endLine }, reported, isCertain),
    // A later review finds the place again by its quote.
    quote: (!quote || isShortened) && code.length <= MAX_BORROWED_QUOTE ? code : quote,
    excerpt: excerptOf(lines, line, endLine),
  };
  return { skill, finding, anchor: anchorAt(lines, quoted), claims: reported.fingerprint };
}

/** The file that is named, unless just one changed file fits that name better, as `src/cart.js` does `cart.js`. */
async function findFile({ file: written, quote = '' }: ReportedFinding, evidence: Evidence) {
  const named = await readFile(written, evidence);
  const holdsQuote = ({ sources }: typeof named) =>
    sources.some(({ lines }) => findShortenedQuote(lines, quote).length > 0);
  if (evidence.change.fileAt(named.file) || holdsQuote(named)) return named;

  const name = `/${normalizePath(written.replace(DECORATION, '').replaceAll('\\', '/'))}`.toLowerCase();
  const fits = (path: string) => path.endsWith(name) || name.endsWith(path);
  const alike = evidence.change.files.filter((file) => namesOf(file).some((path) => fits(`/${path}`.toLowerCase())));
  const read = await Promise.all(alike.slice(0, MAX_ALIKE).map(({ path }) => readFile(path, evidence)));
  const isKnown = named.sources.length > 0;
  const [only, another] = alike.length === 1 && !isKnown ? read : read.filter(holdsQuote);
  return only && !another && alike.length <= MAX_ALIKE ? only : named;
}

/** Never rejects, since the finding has been paid for. */
async function readFile(
  written: string,
  evidence: Evidence,
): Promise<{ file: string; sources: Source[]; unreadable?: string }> {
  const nameOf = (path: string) => evidence.change.fileAt(path)?.path ?? (path || written);
  try {
    const file = nameOf(await resolvePath(written, evidence.repository, ['head', 'base']));
    return { file, sources: await readSources(file, evidence) };
  } catch (error) {
    return { file: nameOf(normalizePath(written)), sources: [], unreadable: messageOf(error) };
  }
}

async function readSources(path: string, { repository, change }: Evidence): Promise<Source[]> {
  if (change.isSensitive(path)) return [];
  const file = change.fileAt(path);
  const read = async (side: Side, name: string | undefined): Promise<Source[]> => {
    const content = name === undefined ? undefined : await repository[side].read(name);
    if (content?.kind !== 'text' && content?.kind !== 'symlink') return [];
    const readings = readingsOf(path, content.kind === 'text' ? content.text : content.target, file?.encoding);
    return readings.map((reading) => ({ ...reading, side, changed: file ? changedLines(file, side) : new Set() }));
  };
  return (await Promise.all([read('head', path), read('base', file?.base?.path)])).flat();
}

const claimedRange = ({ line, end_line }: ReportedFinding): LineRange | undefined =>
  line ? { line, endLine: Math.max(line, end_line ?? line) } : undefined;

const span = ({ line, endLine }: LineRange) => endLine - line;
const contains = (outer: LineRange, inner: LineRange) => outer.line <= inner.line && inner.endLine <= outer.endLine;

function placeOfClaim(claimed: LineRange | undefined, [source]: readonly Source[]): Location | undefined {
  if (!claimed || !source || claimed.line > source.lines.length) return undefined;
  return { source, line: claimed.line, endLine: Math.min(claimed.endLine, source.lines.length) };
}

/** First the one claimed, then added code, then removed code, then any; and of those the nearest. */
function placesOfQuote(quote: string, claimed: LineRange | undefined, sources: readonly Source[]): Location[] {
  const rank = ({ source, line, endLine }: Location) => {
    if (source.side === 'head' && claimed && line <= claimed.line && claimed.line <= endLine) return 0;
    const isChanged = source.lines.slice(line - 1, endLine).some((_, index) => source.changed.has(line + index));
    return (isChanged ? 1 : 3) + (source.side === 'head' ? 0 : 1);
  };
  const distance = ({ line }: Location) => Math.abs(line - (claimed?.line ?? 0));
  return sources
    .flatMap((source) => findShortenedQuote(source.lines, quote).map((range) => ({ ...range, source })))
    .sort((a, b) => rank(a) - rank(b) || distance(a) - distance(b));
}
