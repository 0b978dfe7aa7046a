import type { Document } from 'yaml';
import * as z from 'zod';
import { languageOf } from '../languages';
import { isVendored } from '../linguist';
import { globList, group, listOf, without } from './fields';
import { parseYaml, type YamlSource } from './parse-yaml';
import { readYaml } from './read-yaml';

export const PROFILE_PATH = '.pragent/profile.yml';

const text = z.string({ error: 'expected text' }).trim().min(1, 'is empty; fill it in or remove it');
/** A key with nothing after it is not set. */
const optionalText = z.preprocess((value) => value ?? undefined, text.optional()).optional();
const texts = listOf(text).default([]);

/** The year comes first, so that no day is taken for a month. */
const isTime = (value: unknown) =>
  typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value) && !isNaN(Date.parse(value));
const time = z.custom<string>(isTime, 'expected a time such as 2026-08-04T00:00:00Z');

/** Such a path would match no change, and a critical module would go unnoticed. */
function folderProblem(path: string): string | undefined {
  if (path.includes('\\')) return 'separate folders with "/"';
  if (path.includes('*')) return 'expected one folder; patterns belong in risk_paths';
  return path.split('/').includes('..') ? "expected a folder from the repository's root" : undefined;
}

const language = z.strictObject({
  name: text,
  share: z.number({ error: 'expected a number from 0 to 1, such as 0.72' }).min(0).max(1).optional(),
  roots: texts,
});

const module = z.strictObject({ path: text.superRefine(without(folderProblem)), role: optionalText, owners: texts });

/** The topics are the team's to choose, since only a model reads them. */
interface Conventions {
  /** Where each kind of document lives. */
  docs?: Record<string, string>;
  [topic: string]: string | Record<string, string> | undefined;
}

const conventions: z.ZodType<Conventions> = z
  .preprocess((value) => value ?? {}, z.object({ docs: z.record(z.string(), text).optional() }).catchall(optionalText))
  .prefault({});

export const profileSchema = z.strictObject({
  version: z.literal(1).default(1),
  generated_at: time.optional(),
  generator: optionalText,
  languages: listOf(language).default([]),
  build: group({ install: optionalText, test: optionalText, lint: optionalText, typecheck: optionalText }),
  modules: listOf(module).default([]),
  conventions,
  risk_paths: globList.default([]),
  existing_tooling: group({ linters: texts, sast: texts, ci: z.union([text, z.array(text)]).optional() }),
});

export type Profile = Readonly<z.output<typeof profileSchema>>;

const sourceOf = (text: string): YamlSource => ({ name: PROFILE_PATH, text, errorCode: 'usage' });

export const parseProfile = (text: string): Profile => readYaml(sourceOf(text), profileSchema);

/** For editing it, with its comments. */
export const profileDocument = (text: string): Document => parseYaml(sourceOf(text)).document;

/** Only the start of a role counts, so that "logs critical errors" does not buy the costliest tier. */
const CRITICAL_ROLE = /^(?:(?:(?!no[nt]\b)\w+-|(?:security|safety|business) )?critical|money[- ]path)\b/i;

/** A module's folder without `./` or a stray slash. The root is empty. */
export const folderOfModule = ({ path }: { readonly path: string }): string =>
  path
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');

/** A path as a pattern that matches only itself. */
export const literalGlob = (path: string): string => path.replace(/[[\]{}?!,\\]/g, '\\$&');

export function profileRiskPaths({ risk_paths, modules }: Profile): string[] {
  const folders = modules.filter(({ role = '' }) => CRITICAL_ROLE.test(role)).map(folderOfModule);
  return [...new Set([...risk_paths, ...folders.map((folder) => (folder ? `${literalGlob(folder)}/**` : '**'))])];
}

const ASIDE =
  /(?:^|\/)(?:\.[^/]+|docs?|documentation|testdata|_*fixtures?_*)\/|^(?:(?!src\/)[^/]+\/){0,2}(?:_?examples?|samples?|demos?)\//i;
const TOOLING_OR_OUTPUT =
  /(?:^|\/)\.[^/]+$|\.(?:config|min)\.\w+$|[.-]bundle\.js$|\.gradle(?:\.kts)?$|(?:^|\/)(?:jenkinsfile|mvnw\.cmd|gradlew\.bat)$/i;

/** Nearly every repository has a little of these, so one more says nothing about the project. */
const SUPPORTING = ['batch', 'cmake', 'css', 'dockerfile', 'html', 'make', 'nix', 'powershell', 'shell', 'sql'];

export const isSupportingLanguage = (language: string): boolean => SUPPORTING.includes(language);

/** Vendored code, documentation, examples, fixtures and hidden folders. Java's `com/example/` is none of them. */
export const isAside = (path: string): boolean => isVendored(path) || ASIDE.test(path);

/** The scan and the warning both count by this, so that a refresh always ends the warning. */
export const ownLanguageOf = (path: string): string | undefined =>
  isAside(path) || TOOLING_OR_OUTPUT.test(path) ? undefined : languageOf(path);

export const STALE_AFTER_COMMITS = 500;

/** `paths` are the files that the change adds or edits. */
export function profileWarning(
  profile: Profile,
  { paths, commitsSince = 0 }: { readonly paths: readonly string[]; readonly commitsSince?: number },
): string | undefined {
  const listed = new Set(profile.languages.map(({ name }) => name.toLowerCase()));
  const unlisted = [...new Set(paths.flatMap((path) => ownLanguageOf(path) ?? []))]
    .filter((language) => !listed.has(language) && !isSupportingLanguage(language))
    .sort();
  const reasons = [
    unlisted.length > 0 && `it does not list ${unlisted.join(', ')}`,
    commitsSince > STALE_AFTER_COMMITS && `it is over ${STALE_AFTER_COMMITS} commits old`,
  ].filter(Boolean);
  if (reasons.length === 0) return undefined;
  return `${PROFILE_PATH} is stale: ${reasons.join(', and ')}. Run pragent init --refresh.`;
}
