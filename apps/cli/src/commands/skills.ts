import { listSkills, type Roster, type RosterEntry } from '@pragent/adapters';
import { instructionsOf, TIERS, type ModelSkill } from '@pragent/domain';
import { Option } from 'commander';
import { runtimeOf } from '../invocation';
import { screenOf, spaced, type Screen } from '../terminal/screen';
import type { Register } from './register';

interface SkillsFlags {
  readonly repoPath?: string;
  readonly orgPolicy?: string;
  readonly format: 'text' | 'json';
}

const RULES = {
  description: 'Secrets, conflict markers and hidden characters in added lines, without a model',
  source: 'built in',
  tiers: TIERS,
  paths: [],
  exclude: [],
  languages: [],
} satisfies Partial<ModelSkill>;

function factsOf({ skill, required, disabledBy }: RosterEntry) {
  const { description, source, tiers, paths, exclude, languages } = skill.kind === 'model' ? skill : RULES;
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

const inForce = ({ entries }: Roster) => entries.filter(({ disabledBy }) => disabledBy === undefined);
const disabled = ({ entries }: Roster) => entries.filter(({ disabledBy }) => disabledBy !== undefined);

function asJson(roster: Roster): string {
  const describe = (entry: RosterEntry) => ({
    ...factsOf(entry),
    ...(entry.skill.kind === 'model' ? settingsOf(entry.skill) : {}),
  });
  const lists = { skills: inForce(roster).map(describe), disabled: disabled(roster).map(describe) };
  return JSON.stringify({ schema_version: 1, ...lists, notes: roster.notes }, undefined, 2);
}

function skillLines(entry: RosterEntry, { paint, paragraph }: Screen): string[] {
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

function asText(roster: Roster, screen: Screen): string {
  const switchedOff = disabled(roster)
    .map(factsOf)
    .map(({ name, source, disabled_by: by }) => `Disabled by ${by ?? ''}: ${name} (${source})`);
  return spaced([
    ...inForce(roster).map((entry) => skillLines(entry, screen)),
    ...[switchedOff, roster.notes].map((lines) => lines.flatMap((text) => screen.paragraph(text))),
  ]).join('\n');
}

export const registerSkills: Register = (program, invocation) => {
  program
    .command('skills')
    .description('List the skills in force, and where each comes from')
    .option('--repo-path <dir>', 'the repository (default: the current folder)')
    .option('--org-policy <file>', "the organisation's defaults and locks")
    .addOption(new Option('--format <format>', 'the output').choices(['text', 'json']).default('text'))
    .action(async ({ repoPath = '.', orgPolicy, format }: SkillsFlags) => {
      const { env, stdout, log, redactor, print } = invocation;
      const runtime = runtimeOf({ orgPolicy }, invocation, (event) => {
        if (event.type === 'warning') log.warn(event.message);
      });
      const roster = redactor.deep(await listSkills(repoPath, runtime));
      await print(format === 'json' ? asJson(roster) : asText(roster, screenOf(stdout, env)));
    });
};
