import { isUtf8 } from 'node:buffer';

const ESCAPE = /\ufffd([89A-F][0-9A-F])/g;

const hasEscape = (name: string): boolean => name.search(ESCAPE) >= 0;

function spellName(bytes: Buffer): string {
  const name = bytes.toString();
  if (isUtf8(bytes) && !hasEscape(name)) return name;
  return bytes
    .toString('latin1')
    .replace(/[\x80-\xff]/g, (byte) => `\ufffd${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/**
 * In a name that is not UTF-8, each byte above ASCII becomes U+FFFD and two hex digits. Unlike a lone surrogate, that
 * survives JSON and a trip through a model. A name that already looks escaped is escaped too, so no two names collide.
 */
export function spellPath(bytes: Buffer): string {
  const path = bytes.toString();
  if (!path.includes('\ufffd')) return path;
  const names = bytes.toString('latin1').split('/');
  return names.map((name) => spellName(Buffer.from(name, 'latin1'))).join('/');
}

/** The reverse of `spellPath`. */
export function pathBytes(path: string): Buffer {
  const pieces = path.split(ESCAPE);
  return Buffer.concat(pieces.map((piece, index) => Buffer.from(piece, index % 2 === 0 ? 'utf8' : 'hex')));
}

export const byPath = (a: { readonly path: string }, b: { readonly path: string }): number =>
  a.path < b.path ? -1 : Number(a.path > b.path);
