import { runInNewContext } from 'node:vm';
import type { Profile } from '@pragent/domain';
import { FORGES, type ForgeType } from '../../forge';
import { readCodeOwners, syntaxOf, type CodeOwners } from './codeowners';
import { scanModules } from './modules';
import { foldersAbove, groupBy, type Survey } from './survey';

const FILES_SAMPLED = 40;
/** Whoever owns only a module's README or lockfile is not its owner. */
const MIN_OWNED_SHARE = 0.3;
const MATCH_TIMEOUT_MS = 5000;
const READERS = FORGES.flatMap(({ type, init }) => (init.codeOwners ? { type, ...init.codeOwners } : []));

function ownersOfAll(files: readonly string[], { ownersOf }: CodeOwners): string[] {
  const sample = files.filter((_, index) => index % Math.ceil(files.length / FILES_SAMPLED) === 0);
  const mentions = sample.flatMap((path) => [...new Set(ownersOf(path))]);
  return [...groupBy(mentions, (owner) => owner)]
    .filter(([, owned]) => owned.length >= sample.length * MIN_OWNED_SHARE)
    .map(([owner]) => owner);
}

function ownedModules(survey: Survey, codeOwners: CodeOwners): Profile['modules'] {
  const existing = new Set(survey.paths.flatMap(foldersAbove));
  const named = codeOwners.named.filter((path) => existing.has(path));
  const folders = new Set(scanModules(survey, named));
  const moduleOf = (path: string) => foldersAbove(path).findLast((folder) => folders.has(folder)) ?? '.';
  const [code, all] = [groupBy(survey.code, moduleOf), groupBy(survey.paths, moduleOf)];
  const within = (folder: string) => survey.paths.filter((path) => path.startsWith(`${folder}/`));
  return [...folders].map((path) => ({
    path,
    owners: ownersOfAll(code.get(path) ?? all.get(path) ?? within(path), codeOwners),
  }));
}

/** The modules, each with those who own a good part of its files. A folder with a rule of its own is a module too. */
export async function scanOwnedModules(
  survey: Survey,
  forge: ForgeType | undefined,
  warn: (message: string) => void,
): Promise<Profile['modules']> {
  const unowned = () => scanModules(survey, []).map((path) => ({ path, owners: [] }));
  const own = READERS.find(({ type }) => type === forge);
  const file = [own, ...READERS].flatMap((reader) => reader?.paths ?? []).find(survey.has);
  if (file === undefined) return unowned();

  const text = await survey.text(file);
  const readers = READERS.filter(({ paths }) => paths.includes(file));
  const reader = (readers.length === 1 ? readers[0] : own) ?? READERS.find(({ syntax }) => syntax === syntaxOf(text));
  if (!reader) return unowned();
  const skip = (line: number) =>
    warn(`${file}, line ${line}: the pattern is not valid on ${reader.type}, so it was left out.`);
  const match = () => ownedModules(survey, readCodeOwners(text, reader.syntax, skip));
  try {
    // Only this can stop a regular expression that backtracks without end.
    return runInNewContext('match()', { match }, { timeout: MATCH_TIMEOUT_MS }) as Profile['modules'];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    warn(`${file} took too long to match, so the modules have no owners; simplify its patterns.`);
    return unowned();
  }
}
