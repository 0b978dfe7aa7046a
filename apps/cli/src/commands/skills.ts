import { listSkills, type ListedSkill, type SkillList } from '@pragent/application';
import { instructionsOf, TIERS, type ModelSkill } from '@pragent/domain';
import { spaced, type Screen } from '../terminal/screen';
import { json, runtimeOf, type Register } from './invocation';
import { orgPolicyOption, repoPathOption, reportFormatOption } from './options';

interface SkillsFlags {
  readonly repoPath?: string;
  readonly orgPolicy?: string;
  readonly format: 'text' | 'json';
}

function factsOf({ skill, required, disabledBy }: ListedSkill) {
  const { description, source, tiers, paths, exclude, languages } = skill;
  return {
    name: skill.name,
    description,
    source,
    required: required !== undefined,
    locked: required === 'locked',
    disabled_by: disabledBy ?? null,
    tiers: required ? TIERS : tiers,
    paths,
    exclude,
    languages,
  };
}

const settingsOf = (skill: ModelSkill) => ({
  models: skill.models,
  effort: skill.effort ?? null,
  tools: skill.tools,
  tool_budget: skill.toolBudget,
  min_confidence: skill.minConfidence ?? null,
  cross_batch: skill.crossBatch,
  instructions: instructionsOf(skill),
});

const inForce = ({ entries }: SkillList) => entries.filter(({ disabledBy }) => disabledBy === undefined);
const disabled = ({ entries }: SkillList) => entries.filter(({ disabledBy }) => disabledBy !== undefined);

function asJson(list: SkillList): string {
  const describe = (entry: ListedSkill) => ({
    ...factsOf(entry),
    ...(entry.skill.kind === 'model' ? settingsOf(entry.skill) : {}),
  });
  const lists = { skills: inForce(list).map(describe), disabled: disabled(list).map(describe) };
  return json({ schema_version: 1, ...lists, notes: list.notes });
}

function skillLines(entry: ListedSkill, { paint, paragraph }: Screen): string[] {
  const { name, description, source, required, locked, tiers, paths, exclude, languages } = factsOf(entry);
  const standing = required ? `, required${locked ? ' and locked' : ''}` : '';
  const scope = [
    paths.length > 0 ? paths.join(', ') : 'all',
    ...(languages.length > 0 ? [`in ${languages.join(', ')}`] : []),
    ...(exclude.length > 0 ? [`except ${exclude.join(', ')}`] : []),
  ];
  const details = [description, `Tiers: ${tiers.join(', ') || 'none'}. Files: ${scope.join(' ')}`];
  return [
    ...paragraph(`${name} (${source})${standing}`).map((line) => paint('bold', line)),
    ...details.flatMap((text) => (text ? paragraph(text, '  ') : [])),
  ];
}

function asText(list: SkillList, screen: Screen): string {
  const switchedOff = disabled(list)
    .map(factsOf)
    .map(({ name, source, disabled_by: by }) => `Disabled by ${by ?? ''}: ${name} (${source})`);
  return spaced([
    ...inForce(list).map((entry) => skillLines(entry, screen)),
    ...[switchedOff, list.notes].map((lines) => lines.flatMap((text) => screen.paragraph(text))),
  ]).join('\n');
}

export const registerSkills: Register = (program, invocation) => {
  program
    .command('skills')
    .description('List the skills in force, and where each comes from')
    .addOption(repoPathOption())
    .addOption(orgPolicyOption())
    .addOption(reportFormatOption())
    .action(async ({ repoPath = '.', orgPolicy, format }: SkillsFlags) => {
      const { screen, log, redactor, print } = invocation;
      const runtime = runtimeOf({ orgPolicy }, invocation, (event) => {
        if (event.type === 'warning') log.warn(event.message);
      });
      const list = redactor.deep(await listSkills(repoPath, runtime));
      await print(format === 'json' ? asJson(list) : asText(list, screen));
    });
};
