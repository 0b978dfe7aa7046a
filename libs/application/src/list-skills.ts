import { ReviewError } from '@pragent/domain';
import { listAllSkills, type SkillList } from './policy/choose-skills';
import { readLocalPolicy } from './policy/policy';
import { localSkillSources, NO_SKILLS_NAMED } from './policy/skill-sources';
import type { Runtime } from './runtime/runtime';

/** What a review in this folder would choose from, whether or not there is a model. */
export async function listSkills(path: string, runtime: Runtime): Promise<SkillList> {
  const { disk, repositories } = runtime.ports;
  const { root } = await repositories.openCheckout(path).catch(async (error: unknown) => {
    const isPlainFolder = error instanceof ReviewError && (await disk.files.kindOf(path)) === 'folder';
    if (isPlainFolder) return { root: disk.path.resolve(path) };
    throw error;
  });
  const policy = await readLocalPolicy(root, runtime);
  const { entries, notes } = await listAllSkills(localSkillSources(root, NO_SKILLS_NAMED, policy, disk), runtime);
  return { entries, notes: [...policy.layered.notes, ...notes] };
}
