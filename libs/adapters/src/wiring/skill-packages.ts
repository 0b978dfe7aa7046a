import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ReviewError, showPath, type Environment } from '@pragent/domain';
import { diskFiles } from '@pragent/skills';
import type { SkillSources } from './skill-sources';
import { pathInCheckout } from './target-files';

const PACKAGE_NAME = /^(?:@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/i;

function moduleFolders(folder: string): string[] {
  const parent = dirname(folder);
  return [join(folder, 'node_modules'), ...(parent === folder ? [] : moduleFolders(parent))];
}

/** The operator's places come first, so that a repository cannot shadow a package of theirs. */
function searchPath({ org, repository }: SkillSources, env: Environment): string[] {
  return [
    ...(org ? moduleFolders(org.folder) : []),
    ...moduleFolders(dirname(fileURLToPath(import.meta.url))),
    ...(env.NODE_PATH ?? '').split(delimiter).filter((folder) => folder !== ''),
    ...(repository?.files === diskFiles ? [join(repository.root, 'node_modules')] : []),
  ];
}

/** The folder of an installed package. `namedBy` is the layer that asks for it. */
export async function findPackage(
  name: string,
  namedBy: string,
  sources: SkillSources,
  env: Environment,
): Promise<string> {
  const { operatorFiles, checkoutRoot } = sources;
  const mistake = (problem: string) =>
    new ReviewError('skills_invalid', `${namedBy}: skills.packages: ${JSON.stringify(name)} ${problem}`);
  if (!PACKAGE_NAME.test(name)) throw mistake("is not a package's name; give the name alone, with no path or version");

  // What a job installs in its checkout is whatever the change's lockfile says.
  const refused = checkoutRoot === undefined ? [] : [join(checkoutRoot, 'node_modules', name)];
  for (const folder of searchPath(sources, env).map((each) => resolve(each, name))) {
    if ((await pathInCheckout(folder, checkoutRoot)) !== undefined) refused.push(folder);
    else if (await operatorFiles.kindOf(join(folder, 'package.json'))) return folder;
  }

  const fix = 'install it beside pragent or the org policy, or in a folder on NODE_PATH';
  for (const folder of refused) {
    if (!(await diskFiles.kindOf(folder))) continue;
    throw mistake(`is only in the checkout (${showPath(folder)}), where the change decides what it holds; ${fix}`);
  }
  throw mistake(`is not installed; ${fix}`);
}
