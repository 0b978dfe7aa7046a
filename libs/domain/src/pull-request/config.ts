import type { Layer } from '../config/layers';
import { readConfig } from '../config/read-policy';
import { ReviewError } from '../errors';
import type { Tree } from '../ports/repository';
import { readProfile, type Profile } from '../profile';

type Trees = Readonly<Record<'target' | 'base' | 'head', Tree>>;

/** Reads the target branch's file. A change that breaks it is told so, and one that mends it can still be reviewed. */
async function fromTarget<Value>(
  { target, base, head }: Trees,
  read: (tree: Tree) => Promise<Value | undefined>,
): Promise<{ value: Value | undefined; notes: string[] }> {
  const orMistake = (tree: Tree) =>
    read(tree).catch((error: unknown) => {
      if (error instanceof ReviewError && error.code === 'usage') return error;
      throw error;
    });
  const [trusted, before, after] = await Promise.all([orMistake(target), orMistake(base), orMistake(head)]);
  const [wasBroken, isBroken] = [before instanceof ReviewError, after instanceof ReviewError];
  if (!(trusted instanceof ReviewError)) {
    const breaks = after instanceof ReviewError && !wasBroken;
    return { value: trusted, notes: breaks ? [`Once merged, this change would stop reviews: ${after.message}`] : [] };
  }
  if (isBroken || !wasBroken) throw new ReviewError('usage', `on the target branch, ${trusted.message}`);
  return { value: undefined, notes: [`The defaults applied, because on the target branch ${trusted.message}`] };
}

/** The config and the profile that govern a pull request. */
export async function readTargetRules(trees: Trees): Promise<{ config?: Layer; profile?: Profile; notes: string[] }> {
  const [config, profile] = await Promise.all([fromTarget(trees, readConfig), fromTarget(trees, readProfile)]);
  return { config: config.value, profile: profile.value, notes: [...config.notes, ...profile.notes] };
}
