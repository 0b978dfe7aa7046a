import { instructionsOf, TOOL_NAMES, type ModelSkill } from '../skills/skill';
import { plural } from '../text/words';
import { sections } from './prefix';

export interface RunTerms {
  readonly maxSteps: number;
  readonly language: string;
}

export const languageRule = (language: string): string | false =>
  language !== 'en' && `Write what people will read in this language: ${language}. Keep code and names as they are.`;

export const skillBlock = (skill: ModelSkill): string => `<assignment>\n${instructionsOf(skill)}\n</assignment>`;

export function termsOf({ tools, toolBudget }: ModelSkill, { maxSteps, language }: RunTerms): string {
  const restricted = tools.length < TOOL_NAMES.length;
  return sections(
    `You have at most ${plural(toolBudget, 'tool call')} and ${plural(maxSteps, 'turn')}, the answer included.`,
    restricted && `Besides submit_review, this assignment allows only these tools: ${tools.join(', ') || 'none'}.`,
    languageRule(language),
  );
}

/** The only part of a batch's prompt that differs between skills, and so the last. */
export const batchTask = (skill: ModelSkill, terms: RunTerms): string =>
  sections(
    `# Your assignment: ${skill.name}`,
    skillBlock(skill),
    termsOf(skill, terms),
    'Review your diff now, and finish by calling submit_review.',
  );
