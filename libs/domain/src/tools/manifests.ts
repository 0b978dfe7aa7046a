import * as z from 'zod';
import { linesOf } from '../change/diff-lines';
import { baseName } from '../change/file-names';
import { oneLine } from '../text/words';

/** The declarations in a manifest, in its own words, since a model reads those as well as any summary. */
type Extractor = (text: string) => string[];

const meaningful = (text: string) =>
  linesOf(text)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !/^(?:#|\/\/)/.test(line));

const linesLike =
  (pattern: RegExp): Extractor =>
  (text) =>
    meaningful(text).filter((line) => pattern.test(line));

const elements =
  (pattern: RegExp): Extractor =>
  (text) =>
    [...text.matchAll(pattern)].map(([element]) => oneLine(element.replace(/<\/?\w+>|<|\/?>/g, ' ')));

const fromJson: Extractor = (text) =>
  Object.entries(z.record(z.string(), z.unknown()).parse(JSON.parse(text)))
    .filter(([key]) => /dependencies$|^require|^engines$/i.test(key))
    .flatMap(([key, value]) => {
      const versions = z.record(z.string(), z.string()).safeParse(value).data ?? {};
      return Object.entries(versions).map(([name, version]) => `${name} ${version} (${key})`);
    });

const fromToml: Extractor = (text) => {
  let [inTable, inList] = [false, false];
  return meaningful(text).filter((line) => {
    if (!inList && line.startsWith('[')) inTable = /dependenc|packages\]/.test(line);
    const wanted = inTable || inList || /^(?:dependencies|requires|requires-python|rust-version)\s*=/.test(line);
    // An item may hold brackets of its own, as in "uvicorn[standard]".
    const code = line.replace(/"[^"]*"|'[^']*'|#.*/g, '');
    if (wanted) inList = (inList || /=\s*\[/.test(code)) && !code.includes(']');
    return wanted;
  });
};

const EXTRACTORS: readonly (readonly [RegExp, Extractor])[] = [
  [/^(?:package|composer)\.json$/, fromJson],
  [/^(?:Cargo\.toml|pyproject\.toml|Pipfile)$/, fromToml],
  [/^(?:go\.mod|requirements.*\.txt)$/, meaningful],
  [/^Gemfile$|\.gemspec$/, linesLike(/^(?:gem|ruby)\s|\.add_\w*dependency/)],
  [/^build\.gradle(?:\.kts)?$/, linesLike(/^\w*(?:implementation|api|compileOnly|runtimeOnly|classpath)\b/i)],
  [/^pom\.xml$/, elements(/<dependency>[^]{0,2000}?<\/dependency>/g)],
  [/\.(?:cs|fs|vb)proj$|^Directory\.Packages\.props$/, elements(/<Package(?:Reference|Version)\s[^<>]*>/g)],
];

export const extractorFor = (path: string): Extractor | undefined =>
  EXTRACTORS.find(([name]) => name.test(baseName(path)))?.[1];
