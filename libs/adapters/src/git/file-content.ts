import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isBinary, SNIFF_LENGTH, type ChangedFile, type FileContent } from '@pragent/domain';

/** Enough bytes for `SNIFF_LENGTH` characters in any encoding. */
export const SNIFF_BYTES = 4 * SNIFF_LENGTH;

export interface Loaded {
  readonly size: number;
  /** All `size` bytes, or the first `SNIFF_BYTES`. */
  readonly bytes: Buffer;
}

/**
 * Git finds neither the lines nor the words of such a file. The mark alone proves nothing: a shell runs an ASCII script
 * that starts with one, and as UTF-16 its code would be unreadable.
 */
export const isUtf16 = ({ bytes }: Pick<Loaded, 'bytes'>): boolean =>
  (getBOMEncoding(bytes)?.startsWith('utf-16') ?? false) && bytes.subarray(0, SNIFF_BYTES).includes(0);

export const decode = (bytes: Buffer): string =>
  isUtf16({ bytes }) ? legacyHookDecode(bytes) : new TextDecoder().decode(bytes);

export const isBinaryFile = (path: string, { bytes }: Loaded): boolean =>
  isBinary(path, decode(bytes.subarray(0, SNIFF_BYTES)));

/** ASCII in UTF-16 or UTF-32, in either byte order. */
const WIDE_TEXT = /(?:[\t\n\r -~]\0(?:\0\0)?){4,}/g;

/** It only tells people that a file is not UTF-8, and never chooses how one is read. */
export function encodingOf(path: string, file: Loaded): ChangedFile['encoding'] {
  const start = file.bytes.toString('latin1', 0, SNIFF_BYTES);
  const isWide = start.includes('\0') && start.replace(WIDE_TEXT, '').length < start.length / 2;
  if (isBinaryFile(path, file)) return isWide ? 'unknown' : undefined;
  // The mark of UTF-32 begins with that of UTF-16.
  if (isUtf16(file)) return start.startsWith('\0\0', 2) ? 'unknown' : 'utf-16';
  return isWide || (file.bytes.length === file.size && !isUtf8(file.bytes)) ? 'unknown' : undefined;
}

export function contentOf(path: string, file: Loaded, maxBytes: number): FileContent {
  if (isBinaryFile(path, file)) return { kind: 'binary' };
  return file.size > maxBytes ? { kind: 'too_large' } : { kind: 'text', text: decode(file.bytes) };
}
