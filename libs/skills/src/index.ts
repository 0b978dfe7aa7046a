export { discoverSkills, loadPackage } from './discover-skills';
export { diskFiles, FileError, treeFiles, type Files, type LinkedFiles } from './files';
export { loadPresets, loadSkills, looksLikePath, originOf, type SkillChoice } from './load-skills';
export type { Warn } from './parse-skill';
export { didYouMean } from './skill-keys';
