import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { instructionsOf } from '@pragent/domain';
import { repoAt } from '@pragent/testing/git-repo';
import { TOOL_NAMES } from '@pragent/testing/memory-review';
import { fileWith } from '@pragent/testing/samples';
import { tempDir } from '@pragent/testing/temp-dir';
import { diskFiles } from './files';
import { skillLoader } from './loader';

const loader = (warnings) => skillLoader({ toolNames: TOOL_NAMES, warn: (message) => warnings.push(message) });

const CLEAN =
  '---\nname: api\npaths:\n  - "api/**"\ncross_batch: true\n---\n\nCheck the café API.\n\n## Blocking\n\n- Breaks.\n';

async function load(skills, folders = []) {
  const warnings = [];
  return { skills: await loader(warnings).named({ skills, folders }, diskFiles), warnings };
}
const loadText = (content) => load([fileWith('team.md', content)]);

function folderWith(files) {
  const dir = tempDir();
  repoAt(dir).write(files);
  return dir;
}

it.each([
  ['nothing unusual', CLEAN],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['one pattern in place of a list', CLEAN.replace('\n  - "api/**"', ' api/**')],
  ['blank lines first and spaces after the rules', `\n\n${CLEAN.replaceAll('---', '---  ')}`],
  ['yes for true, id for name and an empty list', CLEAN.replace('true', 'yes\nexclude:').replace('name', 'id')],
])('loads a skill saved with %s', async (_, content) => {
  const body = 'Check the café API.\n\n## Blocking\n\n- Breaks.';

  expect(await loadText(content)).toMatchObject({
    skills: [{ name: 'api', paths: ['api/**'], exclude: [], crossBatch: true, body }],
    warnings: [],
  });
});

it.each([
  ['another encoding', Buffer.from(CLEAN, 'latin1'), 'save it as UTF-8'],
  ['front matter that never ends', '---\nname: a\nLook.', 'never ends'],
  ['no instructions', '---\nname: a\n---\n', 'has no instructions'],
  ['a tab for indentation', '---\npaths:\n\t- a\n---\nLook.', 'line 3: '],
  ['a wrong type', '\n---\nname: a\ntool_budget: many\n---\nLook.', 'line 4: tool_budget: expected number'],
  ['the name of the rules', '---\nname: rules\n---\nLook.', 'both named "rules"'],
])('names the cause for %s', async (_, content, cause) => {
  await expect(loadText(content)).rejects.toThrow(cause);
});

it('warns of a key that it does not know', async () => {
  const { skills, warnings } = await loadText('---\nallowed-tools: Read\n---\nLook.');

  expect(skills).toMatchObject([{ name: 'team' }]);
  expect(warnings).toEqual([expect.stringContaining('unknown key "allowed-tools"')]);
});

it('loads presets, files and folders, with rules last', async () => {
  const folder = folderWith({
    '..data/flat.md': 'Look.',
    'nested/SKILL.md': 'Look.',
    '.draft.md': '',
    'notes.txt': '',
  });
  symlinkSync('..data/flat.md', join(folder, 'flat.md'));
  const single = join(folderWith({ 'single/SKILL.md': 'Look.' }), 'single');

  const { skills, warnings } = await load(['rules', 'code-review', single], [folder]);

  expect(skills.map(({ name }) => name)).toEqual(['code-review', 'single', 'flat', 'nested', 'rules']);
  expect(warnings).toEqual([]);
});

it('refuses a folder without a SKILL.md, and two skills of one name', async () => {
  await expect(load([], [folderWith({ 'empty/notes.txt': '' })])).rejects.toMatchObject({ code: 'skills_invalid' });
  await expect(load(['code-review'], [folderWith({ 'code-review.md': 'Look.' })])).rejects.toMatchObject({
    code: 'usage',
  });
});

it.each([
  ['#### blocking issues\n- Crashes.', false],
  ['## Non-blocking\n- Style.', true],
  ['```\n## Blocking\n```', true],
])('after %j, adds the default Blocking section: %s', async (text, adds) => {
  const { skills } = await loadText(text);

  expect(instructionsOf(skills[0]) !== text).toBe(adds);
});
