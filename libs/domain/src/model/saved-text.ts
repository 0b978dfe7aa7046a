/** What editors, web pages and chats do to the text of a file of rules. */

export const withNewlines = (text: string): string => text.replace(/^\ufeff+/, '').replace(/\r{1,2}\n|\r/g, '\n');

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

export const NOT_UTF8 = 'is not UTF-8 text; save it as UTF-8';

/** Decoding leaves U+FFFD for each byte that it cannot read, and NULs where UTF-16 has no byte-order mark. */
export const UNDECODED = /[\0\ufffd]/;

/** As in `a.md, line 3: is not UTF-8 text; …`. No other encoding is tried, since a wrong guess would go unseen. */
export function encodingProblem(name: string, text: string): string | undefined {
  const offset = text.search(UNDECODED);
  return offset < 0 ? undefined : `${name}, line ${lineAt(text, offset)}: ${NOT_UTF8}`;
}

const SPACES = /[ \u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]+/g;
const ZERO_WIDTH = /[\u200b\u2060\ufeff]/g;

/** Spaces of other kinds become plain ones where they are part of YAML's layout. Those between words stay. */
export const withPlainLayout = (yaml: string): string =>
  withNewlines(yaml).replace(SPACES, (spaces, offset: number, text: string) => {
    const isLayout =
      /[\n:,[{-]/.test(text[offset - 1] ?? '\n') || /[\n#,\]}]/.test(text[offset + spaces.length] ?? '\n');
    return isLayout ? spaces.replace(ZERO_WIDTH, '').replace(/./g, ' ') : spaces;
  });
