import type { ForgeType } from '../forge/connection';
import type { Survey } from './scan/survey';
import { ciDefinitions, ciSystemsOf } from './scan/tooling';

/** The files in examples/ci, by CI system. */
const RECIPES: ReadonlyMap<string, string> = new Map([
  ['github-actions', 'github-actions.yml'],
  ['gitlab-ci', 'gitlab-ci.yml'],
  ['gitea-actions', 'gitea-actions.yml'],
  ['woodpecker', 'woodpecker.yml'],
  ['drone', 'drone.yml'],
  ['jenkins', 'Jenkinsfile'],
]);

const OWN_CI = { github: 'github-actions', gitlab: 'gitlab-ci', gitea: 'gitea-actions' };
const OWN_FOLDERS = [
  ['gitea', /^\.(?:gitea|forgejo)\//],
  ['gitlab', /^\.gitlab\//],
  ['github', /^\.github\//],
] as const;

export type Recipe =
  | { readonly kind: 'recipe'; readonly system: string; readonly text: string }
  | { readonly kind: 'already_runs' | 'unknown_forge' };

/** A CI system in use comes first. Another forge's own CI does not count: its files are left from a move, or for a mirror. */
function systemFor(survey: Survey, forge: ForgeType | undefined): string | undefined {
  const isForeign = (system: string) =>
    forge !== undefined && system !== OWN_CI[forge] && Object.values(OWN_CI).includes(system);
  const inUse = ciSystemsOf(survey).find((system) => RECIPES.has(system) && !isForeign(system));
  const host = forge ?? OWN_FOLDERS.find(([, folder]) => survey.paths.some((path) => folder.test(path)))?.[0];
  return inUse ?? (host && OWN_CI[host]);
}

export async function recipeFor(survey: Survey, forge: ForgeType | undefined): Promise<Recipe> {
  if (/\bpragent\b/.test(await ciDefinitions(survey))) return { kind: 'already_runs' };
  const system = systemFor(survey, forge);
  const file = RECIPES.get(system ?? '');
  if (system === undefined || file === undefined) return { kind: 'unknown_forge' };
  // The bundler embeds the folder, so that what is printed is the example itself.
  const recipe = (await import(`../../../../examples/ci/${file}`, { with: { type: 'text' } })) as { default: string };
  return { kind: 'recipe', system, text: recipe.default };
}
