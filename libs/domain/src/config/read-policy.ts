import { ReviewError } from '../errors';
import { LIMITS, megabytes } from '../limits';
import type { Tree } from '../ports/repository';
import { policySchema, type Policy } from './policy';
import { readYaml } from './read-yaml';

const NAMES = ['.pragent/config.yml', '.pragent/config.yaml'];

/** The repository's config over the defaults. */
export async function readPolicy(trustedFiles: Pick<Tree, 'read'>): Promise<Policy> {
  for (const name of NAMES) {
    const content = await trustedFiles.read(name);
    if (!content) continue;
    if (content.kind !== 'text' || content.text.length > LIMITS.ruleFileBytes) {
      const size = megabytes(LIMITS.ruleFileBytes);
      throw new ReviewError('usage', `${name} must be an ordinary text file of at most ${size}; replace or remove it`);
    }
    return readYaml({ name, text: content.text, errorCode: 'usage' }, policySchema);
  }
  return policySchema.parse({});
}
