import { readProfile, type ChangeRequest } from '@pragent/domain';
import { chooseSkills } from '../policy/choose-skills';
import { loadPlugins } from '../policy/plugins';
import { readLocalPolicy, staleProfileWarning } from '../policy/policy';
import { localSkillSources } from '../policy/skill-sources';
import { orClose, warnerOf, type Runtime } from '../runtime/runtime';
import type { OpenChange, SourceOptions } from './change';

export interface LocalSource extends SourceOptions, Omit<ChangeRequest, 'signal'> {
  readonly kind: 'local';
  readonly path: string;
}

/** A change in a repository on this machine, under the rules in its work tree. */
export async function openLocal(source: LocalSource, runtime: Runtime): Promise<OpenChange> {
  const { ports, signal } = runtime;
  const checkout = await ports.repositories.openCheckout(source.path);
  const { root } = checkout;
  const policy = await readLocalPolicy(root, runtime);
  await source.onPolicy?.(policy.layered.policy);
  const repository = await checkout.openChange({ ...source, signal });

  async function explainEmpty(): Promise<string> {
    if (source.uncommitted) return `The work tree does not differ from ${repository.baseName}.`;
    const fix = (await checkout.hasUncommittedWork()) ? '--uncommitted for the work tree' : '--base, such as HEAD~1';
    return `No commit differs from ${repository.baseName}. Pass ${fix}.`;
  }

  return orClose(repository, async () => {
    const trusted = ports.disk.workTree(root);
    const { sinks } = await loadPlugins(policy.org, ports);
    const profile = await readProfile(trusted);
    const stale = profile && (await staleProfileWarning(profile, root, runtime));
    if (stale) warnerOf(runtime)(stale);
    const skills = await chooseSkills(localSkillSources(root, source.named, policy, ports.disk), runtime);
    return {
      inputs: { repository, layered: policy.layered, skills, profile, notes: skills.notes, instructions: trusted },
      origin: { repo: ports.disk.path.basename(root), pr: null },
      checkoutPath: root,
      sinks,
      explainEmpty,
    };
  });
}
