import * as z from 'zod';
import { globList, group, listOf, without } from '../config/fields';
import { readYaml } from '../config/read-yaml';
import { ReviewError } from '../errors';
import { LIMITS, megabytes } from '../limits';
import type { Tree } from '../ports/repository';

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

/** Adds to the profile that `pragent init` is about to write. `paths` are the repository's files, from `root`. */
export interface ProfileEnricher {
  readonly name: string;
  enrich(
    profile: Profile,
    context: { readonly root: string; readonly paths: readonly string[] },
  ): Profile | Promise<Profile>;
}

export const parseProfile = (text: string): Profile =>
  readYaml({ name: PROFILE_PATH, text, errorCode: 'usage' }, profileSchema);

export async function readProfileText(tree: Pick<Tree, 'read'>): Promise<string | undefined> {
  const content = await tree.read(PROFILE_PATH);
  if (!content) return undefined;
  if (content.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes) return content.text;
  const size = megabytes(LIMITS.ruleFileBytes);
  throw new ReviewError(
    'usage',
    `${PROFILE_PATH} must be an ordinary text file of at most ${size}; replace or remove it`,
  );
}

/** A mistake is a `ReviewError` that names the line and the key. */
export async function readProfile(tree: Pick<Tree, 'read'>): Promise<Profile | undefined> {
  const text = await readProfileText(tree);
  return text === undefined ? undefined : parseProfile(text);
}
