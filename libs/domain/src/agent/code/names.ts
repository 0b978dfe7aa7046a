const AFTER_WORD = /(?<=[\p{L}\p{N}_])/uy;
const BEFORE_WORD = /[\p{L}\p{N}_]/uy;

function holdsAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

/** Where the text first has the whole name, or -1. An expression for each name would take milliseconds to compile. */
export function indexOfName(text: string, name: string): number {
  const isWholeAt = (at: number) => !holdsAt(AFTER_WORD, text, at) && !holdsAt(BEFORE_WORD, text, at + name.length);
  for (let at = text.indexOf(name); at >= 0 && at < text.length; at = text.indexOf(name, at + 1)) {
    if (isWholeAt(at)) return at;
  }
  return -1;
}

export const hasName = (text: string, name: string): boolean => indexOfName(text, name) >= 0;

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** For git, to which only ASCII makes words. So it finds a little more than `hasName` does. */
export function searchPattern(names: readonly string[]): string {
  const isPlain = (name: string) => /^\w(?:.*\w)?$/.test(name);
  const plain = names.filter(isPlain).map(escaped).join('|');
  const others = names.filter((name) => !isPlain(name)).map(escaped);
  return [...(plain ? [String.raw`\b(${plain})\b`] : []), ...others].join('|');
}

/** Reads `get`, `get()`, `Store.get`, `Store::get` and `Store#get`. */
export function splitQualified(written: string): { name: string; owner?: string } {
  const parts = written
    .replace(/(?<=\w)\([^()]*\)$/, '')
    .split(/::|->|[.#\\]/)
    .map((part) => part.trim().replace(/^[($@*]+(?=\w)|(?<=\w)\)$/g, ''))
    .filter(Boolean);
  return { name: parts.at(-1) ?? written, owner: parts.at(-2) };
}
