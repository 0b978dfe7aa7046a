import { styleText } from 'node:util';
import { firstSet, showPath, visible, type Environment, type SkippedFile } from '@pragent/domain';

export type Style = Parameters<typeof styleText>[0];

export type Screen = ReturnType<typeof screenOf>;

const MAX_WIDTH = 110;
const MIN_WIDTH = 40;

export function screenOf(stream: NodeJS.WriteStream, env: Environment) {
  const forced = firstSet(env, 'FORCE_COLOR');
  const colours = forced ? forced.value !== '0' : stream.isTTY && !firstSet(env, 'NO_COLOR') && env.TERM !== 'dumb';
  const width = Math.max(Math.min(stream.columns || MAX_WIDTH, MAX_WIDTH), MIN_WIDTH);
  return {
    width,
    paint: (style: Style, text: string) => (colours ? styleText(style, text, { validateStream: false }) : text),
    /** Someone else's text, made harmless, wrapped to the screen and indented. */
    paragraph: (text: string, indent = '') =>
      visible(text)
        .split('\n')
        .flatMap((line) => wrap(line, width - indent.length))
        .map((line) => (indent + line).trimEnd()),
  };
}

/** Breaks at spaces only, so that a long path or URL can still be copied. */
function wrap(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  return line.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|[^ ]+`, 'g')) ?? [];
}

/** Joins the blocks that have lines, with a blank line between them. */
export const spaced = (blocks: readonly (readonly string[])[]): string[] =>
  blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));

const PATHS_SHOWN = 5;

/** One line for each rule, as in `Skipped, lockfile: go.sum`. */
export const skipLines = (skipped: readonly SkippedFile[]): string[] =>
  [...new Set(skipped.map(({ rule }) => rule))].map((rule) => {
    const paths = skipped.filter((file) => file.rule === rule).map(({ path }) => path);
    return `Skipped, ${rule}: ${somePaths(paths)}`;
  });

export const somePaths = (paths: readonly string[]): string => some(paths.map(showPath), PATHS_SHOWN);

/** Finer than `dollars`, since a skill's share or a difference is often below a cent. */
export const money = (usd: number | null): string => (usd === null ? 'an unknown cost' : `$${usd.toFixed(4)}`);

export const subjectOf = ({ repo, pr }: { readonly repo: string; readonly pr: number | null }): string =>
  pr === null ? repo : `${repo}#${pr}`;

export const placeOf = ({ file, line }: { readonly file: string; readonly line: number | null }): string =>
  line === null ? showPath(file) : `${showPath(file)}:${line}`;

/** The first few, and a count of the rest. */
export const some = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
