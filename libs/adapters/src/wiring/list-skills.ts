import { resolve } from 'node:path';
import { readConfig, ReviewError } from '@pragent/domain';
import { diskFiles } from '@pragent/skills';
import { openCheckout, workTree } from '../git';
import { policyOf, readOrgPolicy } from './operator';
import type { Runtime } from './runtime';
import { catalogueRoster, type Roster } from './skill-roster';

/** The top of the work tree, or the folder itself outside a repository. */
async function rootOf(path: string, { env }: Runtime): Promise<string> {
  try {
    return (await openCheckout(path, env)).root;
  } catch (error) {
    if (error instanceof ReviewError && (await diskFiles.kindOf(path)) === 'folder') return resolve(path);
    throw error;
  }
}

/** What a review in this folder would choose from, whether or not there is a model. */
export async function listSkills(path: string, runtime: Runtime): Promise<Roster> {
  const { operator } = runtime;
  const [root, org] = await Promise.all([rootOf(path, runtime), readOrgPolicy(operator)]);
  const layered = policyOf(operator, org, await readConfig(workTree(root)));
  const { entries, notes } = await catalogueRoster(
    {
      named: { skills: [], folders: [] },
      layered,
      org,
      operatorFiles: diskFiles,
      repository: { files: diskFiles, root },
    },
    runtime,
  );
  return { entries, notes: [...layered.notes, ...notes] };
}
