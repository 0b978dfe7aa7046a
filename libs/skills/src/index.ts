export { loadSkills, type SkillChoice } from './load-skills';
