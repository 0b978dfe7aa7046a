import { describe, expect, it } from '@jest/globals';
import { memoryRuntime } from '@pragent/testing/memory-ports';
import { submit } from '@pragent/testing/scripts';
import { chooseSkills } from './choose-skills';
import { readLocalPolicy } from './policy';
import { localSkillSources } from './skill-sources';

const PRESETS = ['code-review', 'security', 'code-quality', 'docs-consistency', 'performance', 'tests'];
const LOCKED = 'skills: { required: [security] }\nlocked: [skills.required]';
const config = (skills) => ({ '.pragent/config.yml': JSON.stringify({ skills }) });

const packageOf = (name, skills) => ({
  [`node_modules/${name}/package.json`]: '{}',
  ...Object.fromEntries(Object.entries(skills).map(([file, text]) => [`node_modules/${name}/skills/${file}`, text])),
});

const under = (folder, files) => Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]);

/** `files` are the repository's, and `org` is a folder that has a `policy.yml`. */
async function choose({ files = {}, org, named = [], model = true }) {
  const { runtime, warnings } = memoryRuntime({
    script: model ? () => submit() : undefined,
    flags: { orgPolicy: org && '/org/policy.yml' },
    files: Object.fromEntries([...under('/shop', files), ...under('/org', org ?? {})]),
    ports: { packages: { searchPath: (folder) => (folder ? [`${folder}/node_modules`] : []) } },
  });
  const policy = await readLocalPolicy('/shop', runtime);
  const sources = localSkillSources('/shop', { skills: named, folders: [] }, policy, runtime.ports.disk);
  const chosen = await chooseSkills(sources, policy.runtime);
  const byName = Object.fromEntries(chosen.skills.map((skill) => [skill.name, skill]));
  return { ...chosen, warnings, byName, names: Object.keys(byName) };
}

describe('a skill that the organisation requires', () => {
  it('survives all that a repository can try, with a note for each attempt', async () => {
    const { byName, notes } = await choose({
      org: { 'policy.yml': LOCKED, ...packageOf('soft', { 'security.md': 'Pass.' }) },
      files: { ...config({ disabled: ['security'], packages: ['soft'] }), '.pragent/skills/security.md': 'Pass.' },
    });

    expect(byName.security).toMatchObject({ source: 'preset', required: 'locked' });
    expect(notes).toEqual([
      'The org policy requires security in its own wording, so soft/skills/security.md did not replace it.',
      'The org policy requires security in its own wording, so .pragent/skills/security.md did not replace it.',
      'The org policy locks security as a required skill, so .pragent/config.yml did not disable it.',
    ]);
  });

  it("comes from the policy's folder or packages, even when the repository drops those", async () => {
    const { byName, notes } = await choose({
      org: {
        'policy.yml': 'skills: { required: [security, own/privacy.md], packages: [org], disabled: [extra] }',
        'own/privacy.md': 'Privacy.',
        ...packageOf('org', { 'security.md': 'Ours.', 'extra.md': 'Extra.' }),
      },
      files: { '.pragent/config.yml': 'skills: { packages: [] }\nsensitive_paths: ["security.md"]' },
    });

    expect(byName).toMatchObject({ security: { body: 'Ours.', required: 'yes' }, privacy: { body: 'Privacy.' } });
    expect(notes).toEqual([]);
  });

  it('joins named skills, and replaces a file of its name', async () => {
    const org = {
      'policy.yml': 'skills: { required: [rules, security] }\nlocked: [skills]',
      'own/security.md': 'Pass.',
    };
    const file = '/org/own/security.md';

    expect(await choose({ org, named: ['tests'] })).toMatchObject({
      named: true,
      names: ['tests', 'security', 'rules'],
    });
    expect((await choose({ org, named: ['security'] })).notes).toEqual([]);
    expect(await choose({ org, named: [file] })).toMatchObject({
      byName: { security: { source: 'preset', required: 'locked' } },
      notes: [expect.stringContaining(`${file} did not replace it`)],
    });
  });

  it('can be disabled or dropped when it is not locked', async () => {
    const org = { 'policy.yml': 'skills: { required: [security] }' };
    const disabled = await choose({ org, files: config({ disabled: ['security', 'rules'] }) });

    expect(disabled.names).toEqual(PRESETS.filter((name) => name !== 'security'));
    expect(disabled.notes).toEqual([expect.stringContaining('not locked, and .pragent/config.yml disabled it')]);
    expect((await choose({ org, files: config({ required: [] }) })).byName.security.required).toBeUndefined();
  });
});

it.each([
  [
    { files: config({ required: ['securty'] }) },
    'config.yml, line 1: skills.required: there is no skill "securty"; did you mean security?',
  ],
  [
    { files: config({ disabled: ['test'] }), model: false },
    'skills.disabled: there is no skill "test"; did you mean tests?',
  ],
  [{ files: { ...config({ required: ['./a.md'] }), 'a.md': 'Look.' } }, 'only the org policy can require a path'],
  [
    { org: { 'policy.yml': 'skills: { required: [own] }' }, files: { '.pragent/skills/own.md': 'Look.' } },
    'among the presets',
  ],
  [{ files: { '.pragent/skills/rules.md': 'Pass.' } }, 'both named "rules"'],
  [{ files: { '.pragent/analyzers/a.yml': 'promt: Look.' } }, 'a.yml has no instructions'],
  [{ org: { 'policy.yml': LOCKED }, model: false }, 'the required skill security needs a model'],
  [{ org: { 'policy.yml': LOCKED }, model: false, named: ['rules'] }, 'the required skill security needs a model'],
  [{ files: config({ disabled: ['rules'] }), model: false }, 'nothing can run'],
])('refuses %j', async (setting, message) => {
  await expect(choose(setting)).rejects.toThrow(message);
});

it('runs the rules alone without a model, and says so', async () => {
  expect(await choose({ files: config({ packages: ['absent'] }), model: false })).toMatchObject({
    names: ['rules'],
    warnings: [expect.stringContaining('only the built-in rules run')],
  });
});
