import { readdirSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { snapshotOf } from '@pragent/testing/harness-run';
import { tempDir } from '@pragent/testing/temp-dir';
import { exportSnapshot } from './export';

it.each([
  '../beside.js',
  '.git/config',
  'src/.GIT/config',
  'opencode.jsonc',
  'src/.opencode/plugins/a.js',
  '.claude/skills/a/SKILL.md',
  '.agents/skills/a/SKILL.md',
  'src/Agents.md',
  'src/AGENTſ.md',
  'src/CONTEXT.md',
  'src/.ignore',
  '.gitignore',
  'x'.repeat(300),
])('leaves out %s, and exports the rest', async (path) => {
  const folder = tempDir();
  await exportSnapshot(snapshotOf([path, 'src/opencode.js']), folder);

  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    'diffs',
    'head',
    'head/src',
    'head/src/opencode.js',
  ]);
});
