/** Characters that reorder the text around them, so that people read other code than the compiler does. */
export const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

const spell = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Spells out control characters, apart from tabs and newlines, so that none can act on a terminal or a page. */
export const visible = (text: string): string => text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, spell);

/** A path on one line. One that would not survive as it is becomes a JSON string. */
export function showPath(path: string): string {
  const plain = visible(path) === path && !/[\t\n]|^["\s]|\s$/.test(path);
  return plain ? path : visible(JSON.stringify(path));
}

/** The reverse of `showPath`. */
export function readShownPath(shown: string): string {
  if (!/^".*"$/.test(shown)) return shown;
  try {
    return JSON.parse(shown) as string;
  } catch {
    return shown;
  }
}
