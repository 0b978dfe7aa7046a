import { percentEncode } from '../../review/redaction/encodings';

/** The line, or for a comment other than the default the two lines, that a comment starts with. */
export const commentMarker = (commentId = 'default'): string =>
  commentId === 'default' ? '<!-- pragent -->' : `<!-- pragent -->\n<!-- pragent:id ${percentEncode(commentId)} -->`;

const encodedIdOf = (body: string) => /^<!-- pragent -->\r?\n<!-- pragent:id (\S+) -->/.exec(body)?.[1] ?? 'default';

/** Of a comment that we rendered. */
export const commentIdOf = (body: string): string => decodeURIComponent(encodedIdOf(body));

/** Whether a comment starts as the summary with this id does, or as one of pergent's, which is taken over. */
export function isSummary(body: string, commentId: string): boolean {
  return /^<!-- p(?:ra|er)gent -->/.test(body) && encodedIdOf(body) === percentEncode(commentId);
}
