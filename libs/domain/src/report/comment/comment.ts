import { parseLayout } from '../../model/config/layout';
import type { Policy } from '../../model/config/policy';
import { rowsOf, type Review } from '../../model/review';
import { stateOf } from '../../review/carry';
import { blocksOf } from './blocks';
import { cutToFit, sizeOf } from './cut';
import { writeHiddenBlock } from './hidden-block';
import { inline } from './inline';
import { commentMarker } from './marker';
import { openingOf } from './opening';
import type { CommentOptions } from './options';
import { SHRINKING_STEPS, shrinkingNote, WHOLE, type Extent } from './shrinking';
import { bullets, paragraphs, titled } from './structure';
import { namesSkills, notesOf } from './wording';

const notesList = (notes: readonly string[]): string => titled('**Notes**', bullets(notes));

/** The review as Markdown for a forge, never larger than `options.limit`. */
export function renderComment(review: Review, options: CommentOptions = {}): string {
  const { limit, hiddenBlock } = options;
  const style = { ...options, namesSkills: namesSkills(review) };
  const rows = rowsOf(review);
  const marker = commentMarker(options.commentId);
  const opening = openingOf(review);
  const blocksAt = blocksOf(review, rows, style);
  const notes = notesOf(review).map(inline);
  const footer = `<sub>pragent v${inline(review.version)}</sub>`;

  const contentAt = (extent: Extent): { blocks: string; hidden: string } => ({
    blocks: blocksAt(extent),
    hidden: extent.hiddenBlock === 'none' ? '' : (hiddenBlock?.[extent.hiddenBlock] ?? ''),
  });
  let extent = WHOLE;
  let content = contentAt(extent);
  const shrunk = new Map<keyof Extent, string>();
  const write = (): string =>
    paragraphs([
      marker,
      opening.heading,
      ...opening.overview,
      ...opening.failures,
      content.blocks,
      notesList([...notes, shrinkingNote([...shrunk.values()])]),
      footer,
      content.hidden,
    ]);

  let comment = write();
  if (!limit || sizeOf(comment, limit) <= limit.size) return comment;
  for (const { part, to, note } of SHRINKING_STEPS) {
    extent = { ...extent, [part]: to };
    const next = contentAt(extent);
    if (next.blocks === content.blocks && next.hidden === content.hidden) continue;
    content = next;
    shrunk.delete(part);
    shrunk.set(part, note);
    comment = write();
    if (sizeOf(comment, limit) <= limit.size) return comment;
  }
  const closing = [shrinkingNote([...shrunk.values()]), notesList(notes), footer];
  return cutToFit({ ...opening, marker, rows, closing }, style, limit);
}

export interface RenderedComment {
  readonly markdown: string;
  readonly findingsBlock: string;
}

/** The comment as the policy wants it. Its hidden block is unsigned unless `options` brings one. */
export function commentOf(review: Review, { comment }: Policy, options: CommentOptions = {}): RenderedComment {
  const { hiddenBlock = writeHiddenBlock(stateOf(review)) } = options;
  const style = { layout: parseLayout(comment.layout), short: comment.short, commentId: comment.id };
  return { markdown: renderComment(review, { ...style, ...options, hiddenBlock }), findingsBlock: hiddenBlock.whole };
}
