import { exampleRecipe, FORGES, type ForgeType } from '../forge';
import type { RepoFiles } from './scan/repo-files';
import { ciDefinitions, ciSystemsOf } from './scan/tooling';

/** By CI system. */
const RECIPES: ReadonlyMap<string, () => Promise<string>> = new Map([
  ...FORGES.map(({ init }) => [init.ciName, init.recipe] as const),
  ['woodpecker', () => exampleRecipe('woodpecker.yml')],
  ['drone', () => exampleRecipe('drone.yml')],
  ['jenkins', () => exampleRecipe('Jenkinsfile')],
]);

export type Recipe =
  | { readonly kind: 'recipe'; readonly system: string; readonly text: string }
  | { readonly kind: 'already_runs' | 'unknown_forge' };

/** A CI system in use comes first. Another forge's own CI does not count: its files are left from a move, or for a mirror. */
function systemFor(repo: RepoFiles, forge: ForgeType | undefined): string | undefined {
  const own = FORGES.find(({ type }) => type === forge);
  const isForeign = (system: string) => own && FORGES.some((other) => other !== own && other.init.ciName === system);
  const inUse = ciSystemsOf(repo).find((system) => RECIPES.has(system) && !isForeign(system));
  const host = own ?? FORGES.findLast(({ init }) => repo.paths.some((path) => init.ownFolder.test(path)));
  return inUse ?? host?.init.ciName;
}

export async function recipeFor(repo: RepoFiles, forge: ForgeType | undefined): Promise<Recipe> {
  if (/\bpragent\b/.test(await ciDefinitions(repo))) return { kind: 'already_runs' };
  const system = systemFor(repo, forge);
  const read = RECIPES.get(system ?? '');
  return system && read ? { kind: 'recipe', system, text: await read() } : { kind: 'unknown_forge' };
}
