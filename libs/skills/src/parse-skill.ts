import {
  didYouMean,
  readYaml,
  ReviewError,
  type ModelSkill,
  type SkillLoaderOptions,
  type YamlSource,
} from '@pragent/domain';
import { EVERY_LANGUAGE, modelKeys, skillKeys, type SkillKeys } from './skill-keys';

export interface SkillParser extends Pick<SkillLoaderOptions, 'warn'> {
  readonly schema: ReturnType<typeof skillKeys>;
}

export interface SkillText {
  /** The file or preset, for messages. */
  readonly source: string;
  readonly text: string;
}

export interface Definition {
  readonly keys: SkillKeys;
  /** What follows the front matter. YAML has none. */
  readonly body: string;
}

export const invalid = (source: string, problem: string): ReviewError =>
  new ReviewError('skills_invalid', `${source} ${problem}`);

/** With `\n` at the end of each line, however it was saved. */
export function plainText({ source, text }: SkillText): string {
  if (/[\0\ufffd]/.test(text)) throw invalid(source, 'is not UTF-8 text; save it as UTF-8');
  return text.replace(/\r\n?/g, '\n');
}

export const yamlSource = (name: string, text: string): YamlSource => ({ name, text, errorCode: 'skills_invalid' });

/** Unknown keys only parser, since other tools read the same files. */
function parseKeys(source: string, text: string, linesBefore: number, { schema, warn }: SkillParser): SkillKeys {
  const keys = readYaml({ ...yamlSource(source, text), linesBefore }, schema);
  const sections = [
    { prefix: '', given: keys, known: Object.keys(schema.shape) },
    { prefix: 'model.', given: keys.model, known: Object.keys(modelKeys.shape) },
  ];
  for (const { prefix, given, known } of sections) {
    for (const key of Object.keys(given).filter((each) => !known.includes(each))) {
      const hint = didYouMean(key, known);
      warn(`${source}: ignoring the unknown key ${JSON.stringify(prefix + key)}${hint ? `; ${hint}` : '.'}`);
    }
  }
  return keys;
}

export const parseYaml = (file: SkillText, parser: SkillParser): Definition => ({
  keys: parseKeys(file.source, plainText(file), 0, parser),
  body: '',
});

export function parseMarkdown(file: SkillText, parser: SkillParser): Definition {
  const lines = plainText(file).split('\n');
  const first = lines.findIndex((line) => line.trim() !== '');
  const isRule = (line = '') => line.trim() === '---';
  const opens = isRule(lines[first]);
  const closing = opens ? lines.findIndex((line, index) => index > first && isRule(line)) : -1;
  if (opens && closing < 0) throw invalid(file.source, 'has front matter that never ends; close it with a line of ---');

  const frontMatter = opens ? lines.slice(first + 1, closing) : [];
  const body = lines.slice(closing + 1);
  return { keys: parseKeys(file.source, frontMatter.join('\n'), first + 1, parser), body: body.join('\n').trim() };
}

export function skillOf({ keys, body }: Definition, source: string, defaultName: string): ModelSkill {
  const { model } = keys;
  return {
    kind: 'model',
    name: keys.name ?? keys.id ?? defaultName,
    description: keys.description?.trim() ?? '',
    body,
    // As a scope, `**` would ask for lockfiles and vendored code too.
    paths: keys.paths.every((pattern) => pattern === '**') ? [] : keys.paths,
    exclude: keys.exclude,
    crossBatch: keys.cross_batch,
    tools: [...new Set(keys.tools)],
    toolBudget: keys.tool_budget,
    minConfidence: keys.min_confidence,
    source,
    tiers: [...new Set(keys.tiers)],
    languages: keys.languages.includes(EVERY_LANGUAGE) ? [] : [...new Set(keys.languages)],
    models: { lite: model.tier_lite, full: model.tier_full, oversized: model.tier_oversized },
    effort: model.effort ?? keys.effort,
  };
}
