import type { ErrorCode } from '../../model/errors';
import { oneLine, shorten, visible } from '../../model/text';
import type { Redactor } from '../../review/redaction/redactor';
import { sizeOf } from '../comment/cut';
import { inline } from '../comment/inline';
import { commentMarker } from '../comment/marker';
import type { CommentOptions } from '../comment/options';
import { paragraphs } from '../comment/structure';
import type { ErrorResult } from './schema';

const MESSAGE_LENGTH = 2000;
const HEADING = '### ⚠️ The review could not run';

type Problem = { readonly code: ErrorCode; readonly message: string };

export interface ErrorSetting extends Pick<CommentOptions, 'limit' | 'commentId'> {
  readonly version: string;
  /** Empty when unknown. */
  readonly base: string;
  readonly head: string;
}

/** The result of a review that could not run. */
export function errorResult(problem: Problem, setting: ErrorSetting, redactor: Redactor): ErrorResult {
  // Redacting comes first, because half a secret is no longer recognised.
  const message = shorten(oneLine(visible(redactor.text(problem.message))), MESSAGE_LENGTH);
  const error = { code: problem.code, message };
  return {
    schema_version: 1,
    status: 'error',
    pergent_version: setting.version,
    pragent_version: setting.version,
    base: setting.base,
    head: setting.head,
    error,
    comment: { markdown: errorComment(error, setting) },
  };
}

/** Whole paragraphs are dropped, from the end, until it fits. */
function errorComment({ code, message }: Problem, { version, commentId, limit }: ErrorSetting): string {
  const parts = [
    commentMarker(commentId),
    HEADING,
    `Nothing in this change was reviewed (\`${code}\`).`,
    `**Cause:** ${inline(message)}`,
    `<sub>pragent v${inline(version)}</sub>`,
  ];
  while (limit && sizeOf(paragraphs(parts), limit) > limit.size) parts.pop();
  return paragraphs(parts);
}
