import type { Policy } from '../config/policy';
import { writeHiddenBlock } from '../history/hidden-block';
import { stateOf } from '../history/state';
import { parseLayout, renderComment, type CommentOptions } from '../render';
import type { Review } from './review';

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
