import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { instructionsOf } from '@pragent/domain';
import { repoAt } from '@pragent/testing/git-repo';
import { TOOL_NAMES } from '@pragent/testing/memory-review';
import { tempDir } from '@pragent/testing/temp-dir';
import { diskFiles } from './files';
import { skillLoader } from './loader';

const loader = (warnings) => skillLoader({ toolNames: TOOL_NAMES, warn: (message) => warnings.push(message) });

const EVERY_KEY = `# Every key that an analyzer may have
id: security
tiers: [lite, full, oversized]
languages: ["*"]
paths: ["**"]
model: { tier_full: claude-opus-5, tier_lite: claude-sonnet-5, effort: high }
tools: [read_file, grep, list_deps]
tool_budget: 12
prompt: ./prompts/security.md
output_schema: finding[]   # the only schema
`;

async function loadFolder(files) {
  const dir = tempDir();
  repoAt(dir).write(files);
  const warnings = [];
  const skills = await loader(warnings).named({ skills: [], folders: [dir] }, diskFiles);
  return { dir, skills, skill: skills[0], warnings };
}
const loadKeys = (keys) => loadFolder({ 'a.yml': `prompt: Look.\n${keys}\n` });

it('loads an analyzer with every key, and takes its prompts folder for no skill', async () => {
  const { dir, skills, warnings } = await loadFolder({
    'a.yml': EVERY_KEY,
    'prompts/security.md': 'Look.\r\nHard.\r\n',
  });

  expect(warnings).toEqual([]);
  expect(skills).toEqual([
    {
      kind: 'model',
      name: 'security',
      description: '',
      body: 'Look.\nHard.',
      source: join(dir, 'a.yml'),
      tiers: ['lite', 'full', 'oversized'],
      languages: [],
      paths: [],
      exclude: [],
      crossBatch: false,
      models: { lite: 'claude-sonnet-5', full: 'claude-opus-5' },
      effort: 'high',
      tools: ['read_file', 'grep', 'list_deps'],
      toolBudget: 12,
    },
  ]);
});

it.each([
  [
    'languages: [C++, c#, Golang, js, TS, Objective C, bash]',
    { languages: ['cpp', 'csharp', 'go', 'javascript', 'typescript', 'objective-c', 'shell'] },
  ],
  ['languages: go, golang, Python', { languages: ['go', 'python'] }],
  ['tiers: Full', { tiers: ['full'] }],
  ['tool_budget: "12"\nmin_confidence: "0.7"', { toolBudget: 12, minConfidence: 0.7 }],
  ['paths:\n\u00a0\u00a0-\u00a0db/**', { paths: ['db/**'] }],
  ['tiers: []', { tiers: [] }],
  [
    'tiers:\nmodel:\neffort:\ntool_budget:',
    { tiers: ['lite', 'full', 'oversized'], effort: undefined, toolBudget: 30 },
  ],
  ['model: small\neffort: Low', { models: { lite: 'small', full: 'small', oversized: 'small' }, effort: 'low' }],
  ['paths: ["**", go.sum]', { paths: ['**', 'go.sum'] }],
])('reads %j', async (keys, expected) => {
  expect(await loadKeys(keys)).toMatchObject({ skill: expected, warnings: [] });
});

it.each([
  ['languages: [go, typscript]', 'line 2: languages: "typscript" is not a language; did you mean typescript?'],
  ['tiers: [ful]', 'line 2: tiers: "ful" is not a tier; did you mean full?'],
  ['tools: [shell]', 'line 2: tools: "shell" is not a tool; choose from read_file, grep'],
  ['model:\n  effort: extreme', 'line 3: model.effort: "extreme" is not an effort; choose from low, medium, high'],
  ['model: [a, b]', "line 2: model: expected a model's name"],
  ['output_schema: text', 'line 2: output_schema: only finding[] is supported'],
])('refuses %j', async (keys, message) => {
  await expect(loadKeys(keys)).rejects.toThrow(message);
});

it('suggests the key that was meant', async () => {
  const { warnings } = await loadKeys('tool-budget: 3\nmodel: { tier_ful: big }');

  expect(warnings).toEqual([
    expect.stringContaining('"tool-budget"; did you mean tool_budget?'),
    expect.stringContaining('"model.tier_ful"; did you mean tier_full?'),
  ]);
});

it.each([
  ['a.md', 'Beside.'],
  ['.\\a.md', 'Beside.'],
  ['texts/my rules.md', 'Below.'],
  ['Follow the rules in texts/a.md', 'Follow the rules in texts/a.md'],
  ['|\n  One.\n  Two.', 'One.\nTwo.'],
])('takes the prompt %j for %j', async (prompt, body) => {
  const files = body === 'Below.' ? { 'texts/my rules.md': body } : body === 'Beside.' ? { 'a.md': body } : {};

  expect((await loadFolder({ 'a.yaml': `prompt: ${prompt}`, ...files })).skills).toMatchObject([{ name: 'a', body }]);
});

it.each([
  [{ 'a.yml': 'prompt: ./gone.md' }, /a\.yml, line 1: prompt: .*gone\.md does not exist/],
  [{ 'a.yml': 'prompt: ./b.txt', 'b.txt': '\n' }, /a\.yml has no instructions; .*b\.txt/],
  [{ 'a.yml': '```yaml\nprompt: Look.\n```' }, /a\.yml, line 1: starts with a code fence/],
  [{ 'a.yml': 'prompt:' }, /a\.yml has no instructions/],
  [{ 'a.yml': 'prompt: Look.\n\tid: a' }, /a\.yml, line \d/],
  [{ 'a.md': '---\nprompt: One.\n---\nTwo.' }, /both in prompt and below it/],
])('names what is wrong with the prompt of %j', async (files, message) => {
  await expect(loadFolder(files)).rejects.toThrow(message);
});

it('passes over YAML that has no prompt', async () => {
  const others = { 'values.yaml': 'a: {{ broken', 'nested.yml': 'tool:\n  prompt: x', 'list.yml': '- a' };

  expect((await loadFolder({ 'a.md': 'Look.', ...others })).skills).toMatchObject([{ name: 'a' }]);
});

it('has presets that say what blocks, and that can share one cached prompt', () => {
  const warnings = [];
  const presets = loader(warnings).presets();
  const inTier = (tier) => presets.filter(({ tiers }) => tiers.includes(tier)).map(({ name }) => name);
  const specialists = ['security', 'code-quality', 'docs-consistency', 'performance', 'tests'];

  expect(warnings).toEqual([]);
  expect(['trivial', 'lite', 'full', 'oversized'].map(inTier)).toEqual([
    [],
    ['code-review'],
    specialists,
    ['code-review', ...specialists],
  ]);
  for (const preset of presets) {
    expect(instructionsOf(preset)).toBe(preset.body);
    expect(preset).toMatchObject({ paths: [], exclude: [], languages: [], effort: undefined });
  }
});
