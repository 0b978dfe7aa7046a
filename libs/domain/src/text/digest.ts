import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

/** SHA-256, in hex, of JSON-ready values. */
export const digest = (...values: readonly unknown[]): string =>
  bytesToHex(sha256(utf8ToBytes(JSON.stringify(values))));
