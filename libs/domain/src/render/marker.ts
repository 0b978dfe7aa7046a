import { percentEncode } from '../redaction/encodings';

/** The line, or for a comment other than the default the two lines, that a comment starts with. */
export const commentMarker = (commentId = 'default'): string =>
  commentId === 'default' ? '<!-- pragent -->' : `<!-- pragent -->\n<!-- pragent:id ${percentEncode(commentId)} -->`;
