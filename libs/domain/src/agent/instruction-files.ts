import type { PathTest } from '../change/globs';

/** Files that speak to an agent, at any depth and in any letter case. */
export const isInstructionFile: PathTest = (path) => /(?:^|\/)(?:agents|claude|context)\.md$/i.test(path);
