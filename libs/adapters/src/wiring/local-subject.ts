import { basename } from 'node:path';
import { commentOf, profileWarning, readConfig, readProfile, type Environment, type Profile } from '@pragent/domain';
import { diskFiles, type SkillChoice } from '@pragent/skills';
import { openCheckout, workTree, type ChangeRequest } from '../git';
import { commitsSinceProfile } from '../init';
import { chooseSkills } from './choose-skills';
import { policyOf, readOrgPolicy } from './operator';
import { loadPlugins } from './plugins';
import { warnerOf, type Runtime } from './runtime';
import { orClose, type Subject } from './subject';

export interface LocalRequest extends Omit<ChangeRequest, 'signal'> {
  readonly path: string;
  readonly named: SkillChoice;
}

/** A change in a repository on this machine, under the rules in its work tree. */
export async function openLocalSubject({ path, named, ...range }: LocalRequest, runtime: Runtime): Promise<Subject> {
  const { operator, env, signal } = runtime;
  const [checkout, org] = await Promise.all([openCheckout(path, env), readOrgPolicy(operator)]);
  const trusted = workTree(checkout.root);
  const layered = policyOf(operator, org, await readConfig(trusted));
  const repository = await checkout.openChange({ ...range, signal });

  return orClose(repository, async () => {
    const own = { files: diskFiles, root: checkout.root };
    const { sinks } = await loadPlugins(org);
    const profile = await readProfile(trusted);
    const stale = profile && (await staleProfileWarning(profile, checkout.root, env));
    if (stale) warnerOf(runtime)(stale);
    const skills = await chooseSkills({ named, layered, org, operatorFiles: diskFiles, repository: own }, runtime);
    return {
      job: { repository, layered, skills, profile, notes: skills.notes, instructions: trusted },
      origin: { repo: basename(checkout.root), pr: null },
      checkoutPath: checkout.root,
      sinks,
      comment: (review) => commentOf(review, layered.policy),
      async explainEmpty() {
        if (range.uncommitted) return `The work tree does not differ from ${repository.baseName}.`;
        const fix = (await checkout.hasUncommittedWork())
          ? '--uncommitted for the work tree'
          : '--base, such as HEAD~1';
        return `No commit differs from ${repository.baseName}. Pass ${fix}.`;
      },
      close: () => repository.close(),
    };
  });
}

/** Only a clone with history can tell a profile's age. The review itself notices a language that it lacks. */
export const staleProfileWarning = async (
  profile: Profile,
  root: string,
  env: Environment,
): Promise<string | undefined> =>
  profileWarning(profile, { paths: [], commitsSince: await commitsSinceProfile(root, profile, env) });
