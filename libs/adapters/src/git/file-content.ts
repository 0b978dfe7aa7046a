import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isBinary, SNIFF_LENGTH, type FileContent } from '@pragent/domain';

/** Enough bytes for `SNIFF_LENGTH` characters in any encoding. */
export const SNIFF_BYTES = 4 * SNIFF_LENGTH;

export interface Loaded {
  readonly size: number;
  /** All `size` bytes, or the first `SNIFF_BYTES`. */
  readonly bytes: Buffer;
}

export const decode = (bytes: Buffer): string => legacyHookDecode(bytes);

export const isBinaryFile = (path: string, { bytes }: Loaded): boolean =>
  isBinary(path, decode(bytes.subarray(0, SNIFF_BYTES)));

/** Git finds neither the lines nor the words of such a file. */
export const isUtf16 = ({ bytes }: Loaded): boolean => getBOMEncoding(bytes)?.startsWith('utf-16') ?? false;

export function contentOf(path: string, file: Loaded, maxBytes: number): FileContent {
  if (isBinaryFile(path, file)) return { kind: 'binary' };
  return file.size > maxBytes ? { kind: 'too_large' } : { kind: 'text', text: decode(file.bytes) };
}
