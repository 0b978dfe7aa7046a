import { basename, dirname, isAbsolute, join, parse, resolve } from 'node:path';
import { showPath, type ModelSkill } from '@pragent/domain';
import { FileError, type Files } from './files';
import { invalid, parseMarkdown, parseYaml, plainText, skillOf, type Warn } from './parse-skill';

export const FOLDER_FILE = 'SKILL.md';

export const isYaml = (path: string): boolean => /\.ya?ml$/i.test(path);

export interface SkillFile {
  readonly skill: ModelSkill;
  /** Where its instructions are, if not in the file itself. */
  readonly promptPath?: string;
}

const MAX_PATH_LENGTH = 1000;

/** One line that starts like a path, is one word such as `api.md`, or runs from a folder to a text file. */
const isPath = (prompt: string) =>
  prompt.length <= MAX_PATH_LENGTH && /^(?:\.{0,2}[/\\].*|\S*[./\\]\w\S*|\S+[/\\].*\.(?:md|txt))$/i.test(prompt);

async function readPrompt(path: string, source: string, files: Files): Promise<string> {
  const text = await files.read(path).catch((error: unknown) => {
    throw error instanceof FileError ? invalid(`${source}: prompt:`, error.message) : error;
  });
  return plainText({ source: showPath(path), text }).trim();
}

/** A Markdown file, a YAML file, or a folder with a `SKILL.md`. */
export async function readSkill(path: string, files: Files, warn: Warn): Promise<SkillFile> {
  if ((await files.kindOf(path)) === 'folder') {
    if (await files.kindOf(join(path, FOLDER_FILE))) return readSkill(join(path, FOLDER_FILE), files, warn);
    throw new FileError(path, `has no ${FOLDER_FILE}; add one, or pass a folder of skills to --skills-dir`);
  }
  const source = showPath(path);
  const { keys, body: own } = (isYaml(path) ? parseYaml : parseMarkdown)(
    { source, text: await files.read(path) },
    warn,
  );
  const prompt = keys.prompt ?? '';
  if (own !== '' && prompt !== '') throw invalid(source, 'has instructions both in prompt and below it; keep one');

  const named = prompt.replaceAll('\\', '/');
  const promptPath = isPath(prompt) ? join(isAbsolute(named) ? '' : dirname(path), named) : undefined;
  const body = promptPath === undefined ? own || prompt : await readPrompt(promptPath, source, files);
  if (body === '') {
    const where = promptPath === undefined ? (isYaml(path) ? ' under "prompt:"' : '') : ` in ${showPath(promptPath)}`;
    throw invalid(source, `has no instructions; write what the review should look for${where}`);
  }
  const defaultName = basename(path) === FOLDER_FILE ? basename(dirname(resolve(path))) : parse(path).name;
  return { skill: skillOf({ keys, body }, source, defaultName), promptPath };
}
