import { definedOn } from '../code/guess';
import { hasName } from '../code/names';
import { fullName, namedAround, type SourceFile } from '../code/source';
import { groupBy } from '../../model/group-by';
import { baseName, languageOf } from '../../model/languages';
import { count, plural, showPath, visible } from '../../model/text';
import type { SearchMatch } from '../../ports/repository';
import { isTest } from '../../model/file-kinds';
import { ascending, lengthOf, linesIn, near, signatureOf, wholeOf } from './excerpt';
import { distanceFrom, familyOf, folderOf, isDistinctive, type NameMatches } from './mentions';
import type { PromptPage } from './page';
import type { ChangedName } from './subjects';

const MAX_CALLERS = 3;
const MAX_TRIES = 30;
/** Each costs the reading of a file, and the likeliest come first. */
const MAX_NAMESAKES = 8;
const MAX_LISTED_FILES = 6;
const MAX_LISTED_LINES = 4;
const SHORT_FUNCTION = 16;
const MAX_CALLEE_LINES = 50;

const IMPORT = /^\s*(?:import|from|use|using|#\s*include)\s|^\s*(?:type )?\w+(?: as \w+)?,\s*$|\brequire\(/;
const COMMENT = /^\s*(?:\/[/*]|\* |# )/;

/** Whether the language lets that file use the definition. */
function canReach({ name, path: home }: ChangedName, path: string): boolean {
  const isPackagePrivate = languageOf(home) === 'go' && !/^\p{Lu}/u.test(name);
  return familyOf(path) === familyOf(home) && (!isPackagePrivate || folderOf(path) === folderOf(home));
}

/** Whether the file also names the definition's type, module or package, or lies in that package. */
async function knowsOf({ path: home, definition }: ChangedName, path: string, page: PromptPage): Promise<boolean> {
  const isGo = languageOf(home) === 'go';
  if (path === home || (isGo && folderOf(path) === folderOf(home))) return true;
  const [stem, folder] = [baseName(home).replace(/\..*/s, ''), baseName(folderOf(home).slice(0, -1))];
  const module = isGo || /^(?:index|mod|lib|__init__)$/.test(stem) ? folder : stem;
  // In Go, a package's users seldom spell out its types.
  const clue = isGo ? `${module}"` : (definition.owner ?? module);
  const text = (await page.text(path)) ?? '';
  return hasName(text, clue);
}

/** For each name a few uses, and where the others are. Those with nothing more to show share one line. */
export async function callersOf(
  names: readonly ChangedName[],
  found: (name: string) => NameMatches,
  page: PromptPage,
): Promise<string[]> {
  const [entries, complete]: [string[], string[]] = [[], []];
  for (const subject of names) {
    const { name, path: home, definition, edit } = subject;
    const { matches, more } = found(name);
    const label = `${visible(fullName(definition))} (${edit ? `${edit}, ` : ''}in ${showPath(home)})`;
    const all = matches.filter(({ path }) => canReach(subject, path));
    const unshown = () =>
      all.filter(
        ({ path, line }) =>
          !page.shows(path, line) && (path !== home || line !== definition.line || edit === 'removed'),
      );
    if (!page.take(label)) break;
    if (unshown().length === 0) {
      if (!more) complete.push(label);
      continue;
    }
    const hasNamesakes = all.some(({ path, text }) => path !== home && definedOn(text) === name);
    const isAmbiguous = !isDistinctive(name) || (hasNamesakes && definition.owner !== undefined);
    const excerpts = await usesOf(subject, unshown(), isAmbiguous, page);
    const rest = listOf(unshown(), more);
    const heading = `== Uses of ${label}${hasNamesakes ? '. Another file declares the name too' : ''}`;
    if (excerpts.length === 0 && edit === 'changed' && definition.kind !== 'function') continue;
    entries.push([heading, ...excerpts, page.take(rest) ? rest : 'There may be more.'].join('\n'));
  }
  return complete.length > 0
    ? [...entries, `== Every line with these names is shown: ${complete.join('; ')}`]
    : entries;
}

async function usesOf(
  subject: ChangedName,
  matches: readonly SearchMatch[],
  isAmbiguous: boolean,
  page: PromptPage,
): Promise<string[]> {
  const { name, path: home, definition, edit } = subject;
  const distance = distanceFrom([home]);
  const isCall = ({ text }: SearchMatch) => text.includes(`${name}(`) || text.includes(`<${name}`);
  const candidates = matches
    .filter(({ text }) => !COMMENT.test(text) && definedOn(text) !== name && (edit === 'removed' || !IMPORT.test(text)))
    .sort((a, b) => Number(isCall(b)) - Number(isCall(a)) || distance(a.path) - distance(b.path));

  const excerpts: string[] = [];
  const wanted = definition.kind === 'function' || edit !== 'changed' ? MAX_CALLERS : 1;
  const namesakes = new Set<string>();
  for (const { path, line } of oneFileAfterAnother(candidates).slice(0, MAX_TRIES)) {
    // A test says how the code is meant to be used, but breaks no user.
    if (excerpts.length >= (isTest(path) ? 1 : wanted) || namesakes.size >= MAX_NAMESAKES) break;
    if (page.shows(path, line)) continue;
    if (isAmbiguous && !(await knowsOf(subject, path, page))) {
      namesakes.add(path);
      continue;
    }
    // Tests are a repository's largest files, and the lines around a call there say enough.
    const file = await (isTest(path) ? page.openAsText(path) : page.open(path));
    if (!file || !isUse(file, line, subject)) continue;
    const around = namedAround(file, line);
    const excerpt = page.excerpt(file, callSite(file, line, page), around ? `, in ${visible(fullName(around))}` : '');
    if (excerpt) excerpts.push(excerpt);
  }
  return excerpts;
}

/** Callers in three files say more than three in one. Tests stay last. */
function oneFileAfterAnother(matches: readonly SearchMatch[]): SearchMatch[] {
  const turns = [...groupBy(matches, ({ path }) => path).values()].flatMap((inFile) =>
    inFile.map((match, turn) => ({ match, turn, isLast: Number(isTest(match.path)) })),
  );
  return turns.sort((a, b) => a.isLast - b.isLast || a.turn - b.turn).map(({ match }) => match);
}

function isUse(file: SourceFile, line: number, { name, path, definition }: ChangedName): boolean {
  const own = file.definitions.filter((each) => each.name === name);
  const hasNamesake = file.path !== path && !definition.owner && own.some(({ kind }) => kind === 'function');
  return !hasNamesake && own.every((each) => each.line !== line) && hasName(file.code(line), name);
}

/** What a caller does with the result matters more than how it came to the call. */
function callSite(file: SourceFile, line: number, page: PromptPage): number[] {
  const functions = file.definitionsAt(line).filter(({ kind }) => kind === 'function');
  const caller = functions.findLast(({ name }) => name !== '') ?? functions.at(-1);
  const body = caller && { start: Math.min(caller.line, line), end: caller.end };
  const spans = !body
    ? [near(line, 3, 5, wholeOf(file))]
    : lengthOf(body) <= SHORT_FUNCTION
      ? [body]
      : [signatureOf(file, caller), near(line, 4, 7, body)];
  return page.unseen(file, ascending(spans.flatMap(linesIn)));
}

function listOf(matches: readonly SearchMatch[], more: boolean): string {
  const byFile = [...groupBy(matches, ({ path }) => path)].sort(([a], [b]) => Number(isTest(a)) - Number(isTest(b)));
  const places = byFile.slice(0, MAX_LISTED_FILES).map(([path, inFile]) => {
    const lines = inFile.slice(0, MAX_LISTED_LINES).map(({ line }) => line);
    return `${showPath(path)}:${lines.join(',')}${inFile.length > lines.length ? ',…' : ''}`;
  });
  const unlisted =
    byFile.length > places.length ? `; and in ${plural(byFile.length - places.length, 'more file')}` : '';
  if (matches.length === 0) return more ? 'Not every file was searched.' : 'No other line holds the name.';
  return `Lines that hold the name and are not shown (${more ? 'at least ' : ''}${count(matches.length)}): ${places.join('; ')}${unlisted}`;
}

/** The definition of a name that `caller` calls, if there is little doubt which it is, and it is short. */
export async function calleeOf(
  name: string,
  caller: SourceFile,
  { matches }: NameMatches,
  page: PromptPage,
): Promise<string | undefined> {
  const definitionsIn = (file: SourceFile) =>
    file.definitions.filter((each) => each.name === name && each.kind === 'function');
  const defining = matches.filter(
    ({ path, text }) => familyOf(path) === familyOf(caller.path) && !isTest(path) && definedOn(text) === name,
  );
  const [only, ...others] = new Set(defining.map(({ path }) => path));
  const elsewhere = async () => (only !== undefined && others.length === 0 ? page.open(only) : undefined);
  const file = definitionsIn(caller).length > 0 ? caller : await elsewhere();
  const [definition, ...namesakes] = file ? definitionsIn(file) : [];
  if (!file || !definition || namesakes.length > 0 || page.shows(file.path, definition.line)) return undefined;
  const isShort = lengthOf(definition) <= MAX_CALLEE_LINES;
  const lines = page.unseen(file, linesIn(isShort ? definition : signatureOf(file, definition)));
  return page.excerpt(
    file,
    lines,
    `, ${visible(fullName(definition))}${isShort ? '' : `, which ends at line ${definition.end}`}`,
  );
}
