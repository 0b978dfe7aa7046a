import * as z from 'zod';
import { groupBy } from '../../model/group-by';
import { isSourcePath } from '../../model/languages';
import { isVendored } from '../../model/linguist';
import { isNotebookPath } from '../../model/notebook';
import { count, plural, showPath, visible } from '../../model/text';
import type { CodeDefinition } from '../../ports/code';
import type { ToolReply } from '../../ports/harness';
import type { SearchMatch } from '../../ports/repository';
import { boundOn, definedOn } from '../code/guess';
import { guessValue } from '../code/guess-value';
import { hasName, searchPattern, splitQualified } from '../code/names';
import { fullName, namedAround, readSource, type SourceFile } from '../code/source';
import { boundedList } from './bounded';
import { matchLines, MATCH_LENGTH, MAX_COUNTED, MAX_MATCHES } from './searching';
import { defineTool, isWithin, refusal, reply, resolvePath, withheld, type Sandbox } from './tool';

const MAX_PARSED_FILES = 30;
const MAX_BODIES = 3;
const MAX_BODY_LINES = 300;
const MAX_LISTED = 30;

const schema = z.object({
  name: z.string().trim().min(1).max(200).describe('Such as parseOrder or Store.get'),
  path: z.string().optional().describe('Only in this file or folder'),
});

interface NameSearch {
  readonly name: string;
  readonly owner?: string;
  /** The project's own source comes first. */
  readonly byFile: readonly (readonly [string, readonly SearchMatch[]])[];
  readonly more: boolean;
}

/** The reply that `use` makes of the lines that hold the name. */
async function withMentions(
  args: z.output<typeof schema>,
  { repository, change, signal }: Sandbox,
  use: (search: NameSearch) => Promise<ToolReply>,
): Promise<ToolReply> {
  const path = await resolvePath(args.path ?? '', repository, ['head']);
  if (change.isSensitive(path)) return withheld(path);
  const { name, owner } = splitQualified(args.name);
  const accepts = (file: string) => !change.isSensitive(file);
  const query = { pattern: searchPattern([name]), path: path || undefined, accepts, limit: MAX_COUNTED, signal };
  const result = await repository.search(query);
  if (result.kind === 'refused') return refusal(`The search failed: ${result.reason}`);

  const matches = result.matches.filter(({ text }) => hasName(text, name));
  if (matches.length === 0) {
    const searched = path === '' || (await repository.head.entries()).some((file) => isWithin(path, file.path));
    return searched
      ? reply(`No line holds ${visible(name)}.`)
      : refusal('Nothing was searched: no file has that path.');
  }
  const rankOf = (file: string) => (isVendored(file) ? 2 : isSourcePath(file) ? 0 : 1);
  const byFile = [...groupBy(matches, (match) => match.path)].sort(([a], [b]) => rankOf(a) - rankOf(b));
  return use({ name, owner, byFile, more: result.more });
}

export const readSymbolTool = defineTool({
  name: 'read_symbol',
  description:
    'Reads the whole definition of a function, method, type or constant, by its name. Ask for all that you need in one turn.',
  schema,
  // A `!` is part of a method's name in Ruby, but not of a macro's in Rust.
  run: ({ name, path }, sandbox) =>
    withMentions({ name: name.replace(/(?<=\w)!$/, ''), path }, sandbox, (search) => showDefinitions(search, sandbox)),
});

interface FoundDefinition {
  readonly file: SourceFile;
  readonly definition: CodeDefinition;
}

/** Whether the file or its folder has the name of that module, package or type. */
const isIn = (owner: string | undefined, path: string) =>
  path
    .split('/')
    .slice(-2)
    .some((part) => part.replace(/\..*/s, '').toLowerCase() === owner?.toLowerCase());

/** Opens first the files in which a line looks like the definition, and the others only while there is none. */
async function findDefinitions({ name, owner, byFile, more }: NameSearch, sandbox: Sandbox) {
  const bare = name.replace(/[?!=]$/, '');
  const likelihoodIn = (matches: readonly SearchMatch[]) => {
    const defining = matches.filter(({ text }) => definedOn(text) === bare);
    if (owner && defining.some(({ path, text }) => isIn(owner, path) || text.includes(owner))) return 3;
    return defining.length > 0 ? 2 : Number(matches.some(({ text }) => boundOn(text) === bare));
  };
  const candidates = byFile
    .filter(([path]) => !isNotebookPath(path))
    .map(([path, matches]) => ({ path, matches, likelihood: likelihoodIn(matches) }))
    .sort((a, b) => b.likelihood - a.likelihood);

  const [known, guessed]: [FoundDefinition[], FoundDefinition[]] = [[], []];
  const hasBody = () => known.some((each) => !standsIn(each));
  const found = (isPartial: boolean) => ({ all: hasBody() ? known : [...guessed, ...known], isPartial });
  for (const [at, { path, matches, likelihood }] of candidates.entries()) {
    if (likelihood === 0 && hasBody()) break;
    if (at === MAX_PARSED_FILES) return found(true);
    const file = await readSource(path, sandbox);
    if (!file) continue;
    const own = file.definitions.filter((each) => [name, `${name}!`].includes(each.name));
    known.push(...own.map((definition) => ({ file, definition })));
    const others = isSourcePath(path) ? matches.filter(({ line }) => own.every((each) => each.line !== line)) : [];
    for (const { line } of others.slice(0, MAX_LISTED)) {
      const definition = guessValue(file, line, name);
      if (definition) guessed.push({ file, definition });
    }
  }
  return found(more);
}

/** Whether it only declares or imports what is defined elsewhere. */
const standsIn = ({ file, definition: { kind, line } }: FoundDefinition) =>
  kind === 'signature' || (kind === 'value' && /= require\(/.test(file.code(line)));

async function showDefinitions(search: NameSearch, sandbox: Sandbox): Promise<ToolReply> {
  const { name, owner, byFile } = search;
  const { all, isPartial } = await findDefinitions(search, sandbox);
  const partial = isPartial ? ['[Too many files hold this name to look in all. Give a path.]'] : [];
  if (all.length === 0) {
    const some = byFile.flatMap(([, matches]) => matches).slice(0, MAX_LISTED);
    const lines = await matchLines(some, sandbox);
    const opening = `No definition of ${visible(name)} was recognised. It may be a library's, a field, or local to a function. The first lines that hold it:`;
    return reply([opening, boundedList(lines, sandbox.replyLength, 'Use grep.'), ...partial].join('\n'));
  }

  const owned = all.filter(({ definition }) => owner !== undefined && definition.owner === owner);
  const rankOf = (each: FoundDefinition) =>
    (isIn(owner, each.file.path) ? 0 : 3) + (standsIn(each) ? 2 : Number(each.definition.kind === 'value'));
  const found = (owned.length > 0 ? owned : all).sort((a, b) => rankOf(a) - rankOf(b));
  const others = found.slice(MAX_BODIES, MAX_BODIES + MAX_LISTED).map(headingOf);
  const lines = [
    `[${plural(found.length, 'definition')}. Names are matched, not resolved.]`,
    ...found.slice(0, MAX_BODIES).flatMap(bodyOf),
    ...titled('\nOthers, to read by their path or owner:', others),
    ...partial,
  ];
  return reply(boundedList(lines, sandbox.replyLength, 'Use read_file for the rest.'));
}

const titled = (title: string, lines: readonly string[]) => (lines.length > 0 ? [title, ...lines] : []);

const headingOf = ({ file, definition }: FoundDefinition) =>
  `${showPath(file.path)}:${definition.start}-${definition.end} ${visible(fullName(definition))}` +
  (file.isParsed ? '' : ' (found as text, so it may go on)');

/** Of a long type, the first line of each member says more than its first members whole. */
function bodyOf({ file, definition }: FoundDefinition): string[] {
  const { start, line, end, kind } = definition;
  const isLong = end - start >= MAX_BODY_LINES;
  const isMember = (each: CodeDefinition) => file.definitionsAt(each.line).at(-2) === definition;
  const members = isLong && kind === 'type' ? file.definitions.filter(isMember).map((each) => each.line) : [];
  const whole = Array.from({ length: end - start + 1 }, (_, at) => start + at);
  const [numbers, rest] =
    members.length > 0
      ? [[...new Set([line, ...members])], '[It is long, so only the first line of each member is shown.]']
      : [whole, `[Cut. For more, use read_file with offset ${start + MAX_BODY_LINES}.]`];
  const shown = numbers.slice(0, MAX_BODY_LINES).map((at) => `${at}\t${file.shown(at)}`);
  return ['', headingOf({ file, definition }), ...shown, ...(isLong ? [rest] : [])];
}

export const findReferencesTool = defineTool({
  name: 'find_references',
  description:
    'Lists the lines that use a name, each with the function that it is in. Names are matched, not resolved. Ask for all that you need in one turn.',
  schema,
  run: (args, sandbox) => withMentions(args, sandbox, (search) => showReferences(search, sandbox)),
});

async function showReferences({ name, byFile, more }: NameSearch, sandbox: Sandbox): Promise<ToolReply> {
  const [inCode, inProse, asText]: [string[], string[], string[]] = [[], [], []];
  let room = MAX_MATCHES;
  for (const [at, [path, all]] of byFile.entries()) {
    if (room === 0) break;
    const matches = all.slice(0, room);
    room -= matches.length;
    const file = at < MAX_PARSED_FILES && isSourcePath(path) ? await readSource(path, sandbox) : undefined;
    const plain = await matchLines(matches, sandbox);
    if (!file?.isParsed) {
      asText.push(...plain);
      continue;
    }
    for (const [index, { line, text }] of matches.entries()) {
      const defined = file.definitionsAt(line).find((each) => each.line === line && each.name === name);
      const around = defined ?? namedAround(file, line);
      const role = around ? `[${defined ? 'defines' : 'in'} ${visible(fullName(around))}] ` : '';
      // In a long line, only the match's own text is sure to show what matched.
      const shown = text.length > MATCH_LENGTH ? plain[index] : undefined;
      const list = hasName(file.code(line), name) ? inCode : inProse;
      list.push(shown ?? `${showPath(path)}:${line}: ${role}${file.shown(line).trim()}`);
    }
  }

  const total = byFile.reduce((sum, [, matches]) => sum + matches.length, 0);
  const amount = `${more ? 'Over ' : ''}${plural(total, 'line')} in ${plural(byFile.length, 'file')}`;
  const advice = 'Give a path, or use grep with files_only.';
  const lines = [
    `[${amount}. Names are matched, not resolved: some may mean another ${visible(name)}.]`,
    ...inCode,
    ...titled('In comments and strings:', inProse),
    ...titled('In files that were searched as text:', asText),
    ...(total > MAX_MATCHES ? [`[Cut: the first ${count(MAX_MATCHES)} are shown. ${advice}]`] : []),
  ];
  return reply(boundedList(lines, sandbox.replyLength, advice));
}
