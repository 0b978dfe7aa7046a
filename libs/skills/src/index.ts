export { diskFiles, FileError, treeFiles, type Files } from './files';
export { loadSkills, type SkillChoice } from './load-skills';
