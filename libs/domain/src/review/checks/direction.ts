import { matcherFor } from '../../model/globs';
import { extensionOf } from '../../model/languages';
import { STEERING_PATHS } from '../../model/paths';
import { DIRECTION_CONTROLS } from '../../model/text';
import { blockAround, codeBlocksOf, isDocument } from './documents';
import type { CheckedFile, Hit } from './hit';

const [RLE, PDF, LRO, RLO, RLI, PDI] = ['\u202b', '\u202c', '\u202d', '\u202e', '\u2067', '\u2069'];
const ISOLATE = /[\u2066-\u2068]/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const DEEPEST = 4;

const TRANSLATIONS = /^(?:pot?|arb|ftl|xlf|xliff|xtb|strings|stringsdict|xcstrings|res[xw]|srt|vtt)$/;
const DATA = /^(?:json[5cl]?|ya?ml|toml|xml|properties|ini|[ct]sv|html?|svg|ipynb)$/;
const LOCALE_FOLDER =
  /(?:^|\/)(?:_?locales?|i18n|l10n|intl|lang(?:uage)?s?|translations?|values-[^/]+|[^/]+\.lproj)\//i;
const LOCALE_NAME = /(?:^|[/_.-])(?:ar|ckb|dv|fa|he|iw|ps|sd|ug|ur|yi)(?:[_-][A-Z]{2})?(?:\.\w+$|\/)/;

/** What a line holds decides how much a control may do there. */
type LineContent = 'prose' | 'translation' | 'translation in code' | 'value' | 'code';

/** What a control must not move. In a translation, that is the end of the string, or a comment. */
const SYNTAX = { translation: /(?<!\\)"|\s#|<!--/, value: /["'`<>#;|&=\\]|\$\(|\/[/*]|\*\// };
/** Markup and quoted words are part of the text. In code, a Latin word between two quotes may be a keyword. */
const PART_OF_TEXT = {
  translation: /<[a-z][^<>]*>|"[\p{L}\p{N}%{][^"#<>=]*"/giu,
  value: /(["'])(?![ -~])[\p{L}\p{M}\p{N} ]+\1/gu,
};
/** `:count`, `{name}`, `%s` or a number, which a translation sets apart from the words around it. */
const INSERTED_VALUE = /[:%{$\d]/;
/** After a control that is never closed, this much can follow the text without harm. */
const LINE_END = /(?:<\/[\w:-]+>|["',;)\]}]){0,4}$/;

/** Right-to-left text needs these characters. Code never does. */
export function findDirectionControls({ path, lines, added }: CheckedFile): Hit[] {
  const marked = [...added].filter((line) => (lines[line - 1] ?? '').search(DIRECTION_CONTROLS) >= 0);
  if (marked.length === 0) return [];
  const content = contentOf(path);
  const blocks = content === 'prose' ? codeBlocksOf(path, lines) : [];
  const isRightToLeftFile = lines.some((text) => RIGHT_TO_LEFT.test(text));
  return marked
    .filter((line) => {
      const isInBlock = blockAround(blocks, { line, endLine: line }) !== undefined;
      return !isHonest(lines[line - 1] ?? '', isInBlock ? 'value' : content, isRightToLeftFile);
    })
    .map((line) => ({
      line,
      endLine: line,
      check: 'direction_control',
      category: 'security',
      title: 'Hidden character changes the direction of the text',
      explanation:
        'This line holds an invisible Unicode direction control, so people may read it in another order than the compiler does (CVE-2021-42574).',
      suggestedFix: 'Remove the character, or write it as an escape sequence.',
    }));
}

function contentOf(path: string): LineContent {
  const extension = extensionOf(path);
  const isLocale = LOCALE_FOLDER.test(path) || LOCALE_NAME.test(path);
  const isProse = isDocument(path) || TRANSLATIONS.test(extension);
  if (matcherFor(STEERING_PATHS, { ignoreCase: true })(path)) return isProse ? 'value' : 'code';
  if (isProse) return 'prose';
  if (DATA.test(extension)) return isLocale ? 'translation' : 'value';
  return isLocale ? 'translation in code' : 'code';
}

function isHonest(line: string, content: LineContent, isRightToLeftFile: boolean): boolean {
  if (content === 'code') return false;
  const kind = content === 'translation in code' ? 'value' : content;
  const spans = spansOf(line, kind === 'value' ? 1 : DEEPEST);
  if (!spans) return false;
  const setsValuesApart =
    content === 'translation in code' &&
    spans.length > 0 &&
    spans.every(({ text, isClosed }) => isClosed && INSERTED_VALUE.test(text));
  if (kind === 'value' && !RIGHT_TO_LEFT.test(line) && !setsValuesApart) return false;
  return spans.every(({ control, text, isClosed }) => {
    // An override turns round the very letters, and an open one all the rest of the line.
    if ((control === RLO || control === LRO) && !isClosed) return false;
    if (control === RLO && /[a-z]/i.test(text)) return false;
    if ([RLE, RLI, RLO].includes(control) && !isRightToLeftFile) return false;
    if (kind === 'prose') return true;
    const moved = isClosed ? text : text.trimEnd().replace(LINE_END, '');
    return !SYNTAX[kind].test(moved.replace(PART_OF_TEXT[kind], '_'));
  });
}

/** The text that one control governs. It ends with the line at the latest. */
interface DirectedText {
  readonly control: string;
  readonly text: string;
  readonly isClosed: boolean;
}

/** Pairs controls as Unicode's bidirectional algorithm does. `undefined` if they nest too deeply. */
function spansOf(line: string, deepest: number): DirectedText[] | undefined {
  const spans: DirectedText[] = [];
  const open: { control: string; from: number }[] = [];
  const close = (depth: number, to?: number) =>
    spans.push(
      ...open.splice(depth).map(({ control, from }) => ({ control, text: line.slice(from, to), isClosed: !!to })),
    );
  for (const { 0: control, index } of line.matchAll(DIRECTION_CONTROLS)) {
    const isolate = open.findLastIndex((each) => ISOLATE.test(each.control));
    if (control === PDI) close(isolate < 0 ? open.length : isolate, index);
    else if (control === PDF) close(Math.max(open.length - 1, isolate + 1), index);
    else if (open.push({ control, from: index + 1 }) > deepest) return undefined;
  }
  close(0);
  return spans;
}
