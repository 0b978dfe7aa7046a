import {
  DEFAULT_TOOL_BUDGET,
  globList,
  listOf,
  readYaml,
  ReviewError,
  TOOL_NAMES,
  yesOrNo,
  type ModelSkill,
} from '@pragent/domain';
import * as z from 'zod';

const name = z.coerce
  .string()
  .trim()
  .regex(/^\P{Cc}{1,100}$/u, 'expected one line of 1 to 100 characters')
  .nullish();

const frontMatter = z.looseObject({
  name,
  id: name,
  description: z.string().nullish(),
  paths: globList.default([]),
  exclude: globList.default([]),
  cross_batch: yesOrNo.default(false),
  tools: listOf(z.enum(TOOL_NAMES)).default([...TOOL_NAMES]),
  tool_budget: z.int().nonnegative().default(DEFAULT_TOOL_BUDGET),
  min_confidence: z.number().min(0).max(1).optional(),
});

export interface SkillText {
  /** The file or preset, for messages. */
  readonly source: string;
  /** Used when the front matter gives no name. */
  readonly defaultName: string;
  readonly text: string;
}

/** Markdown with optional front matter. Unknown keys only warn, since other tools read the same files. */
export function parseSkill({ source, defaultName, text }: SkillText, warn: (message: string) => void): ModelSkill {
  const invalid = (problem: string) => new ReviewError('skills_invalid', `${source} ${problem}`);
  if (/[\0\ufffd]/.test(text)) throw invalid('is not UTF-8 text; save it as UTF-8');

  const lines = text.split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.trim() !== '');
  const isRule = (line = '') => line.trim() === '---';
  const opens = isRule(lines[first]);
  const closing = opens ? lines.findIndex((line, index) => index > first && isRule(line)) : -1;
  if (opens && closing < 0) throw invalid('has front matter that never ends; close it with a line of ---');

  const yaml = opens ? lines.slice(first + 1, closing).join('\n') : '';
  const keys = readYaml({ name: source, text: yaml, linesBefore: first + 1, errorCode: 'skills_invalid' }, frontMatter);
  for (const key of Object.keys(keys)) {
    if (!Object.hasOwn(frontMatter.shape, key)) warn(`${source}: ignoring the unknown key ${JSON.stringify(key)}.`);
  }

  const body = lines
    .slice(closing + 1)
    .join('\n')
    .trim();
  if (body === '') throw invalid('has no instructions; write what the review should look for');
  return {
    kind: 'model',
    name: keys.name ?? keys.id ?? defaultName,
    description: keys.description?.trim() ?? '',
    body,
    paths: keys.paths,
    exclude: keys.exclude,
    crossBatch: keys.cross_batch,
    tools: keys.tools,
    toolBudget: keys.tool_budget,
    minConfidence: keys.min_confidence,
    source,
    tiers: ['lite', 'full', 'oversized'],
    languages: [],
    models: {},
  };
}
