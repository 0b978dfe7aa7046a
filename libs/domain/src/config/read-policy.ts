import * as z from 'zod';
import { ReviewError } from '../errors';
import { LIMITS, megabytes } from '../limits';
import type { Tree } from '../ports/repository';
import { nearest } from '../text/nearest';
import { listOf, without } from './fields';
import { valuesOf, type Layer } from './layers';
import { POLICY_KEYS, policySchema } from './policy';
import { readYaml, readYamlAsGiven } from './read-yaml';

export const CONFIG_PATHS = ['.pragent/config.yml', '.pragent/config.yaml'];
export const ORG_LAYER = 'the org policy';

/** The repository's own layer. */
export async function readConfig(files: Pick<Tree, 'read'>): Promise<Layer | undefined> {
  for (const name of CONFIG_PATHS) {
    const content = await files.read(name);
    if (!content) continue;
    if (content.kind !== 'text' || content.text.length > LIMITS.ruleFileBytes) {
      const size = megabytes(LIMITS.ruleFileBytes);
      throw new ReviewError('usage', `${name} must be an ordinary text file of at most ${size}; replace or remove it`);
    }
    const source = { name, text: content.text, errorCode: 'usage' } as const;
    return { name, values: valuesOf(readYaml(source, repositorySchema()), readYamlAsGiven(source)) };
  }
  return undefined;
}

function repositorySchema() {
  const orgOnly = z.never({ error: 'only the org policy may set this; remove it' }).optional();
  return policySchema.extend({ locked: orgOnly, plugins: orgOnly });
}

function lockProblem(key: string): string | undefined {
  const lockable = [...new Set(POLICY_KEYS.flatMap((each) => [each, each.replace(/\..*/, '')]))];
  if (lockable.includes(key)) return undefined;
  const meant = nearest(key, lockable);
  return `${JSON.stringify(key)} is not a key; ${meant ? `did you mean ${meant}?` : 'correct or remove it'}`;
}

export const orgPolicySchema = () =>
  policySchema.extend({
    locked: listOf(z.string().superRefine(without(lockProblem)))
      .default([])
      .describe('Org policy only: keys, or groups of keys, that no later layer may change'),
    plugins: listOf(z.string().min(1))
      .default([])
      .describe('Org policy only: modules that add forges, sinks or profile enrichers'),
  });

export function parseOrgPolicy(name: string, text: string): { layer: Layer; plugins: readonly string[] } {
  const source = { name, text, errorCode: 'usage' } as const;
  const { locked, plugins, ...policy } = readYaml(source, orgPolicySchema());
  return { layer: { name: ORG_LAYER, values: valuesOf(policy, readYamlAsGiven(source)), locked }, plugins };
}
