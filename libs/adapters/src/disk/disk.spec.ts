import { expect, it } from '@jest/globals';
import { outsideOf } from '@pragent/application';
import { repoAt } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { disk } from './disk';

const { dir, write } = repoAt(tempDir());
write({
  'repo/src/a.md': '',
  'repo/out': { link: '../in' },
  'repo-inputs/a.md': '',
  'in/a.md': '',
  'in/src': { link: '../repo/src' },
  'in/dangling': { link: `${dir}/repo/absent` },
  'in/through': { link: '../repo/out/a.md' },
  'in/loop': { link: 'loop' },
});
const check = (path) => outsideOf(`${dir}/repo/`, disk).check('--flag', `${dir}/${path}`);

it.each([
  'repo',
  'repo/..data',
  'repo/absent/result.json',
  'in/../repo/src/a.md',
  'in/src/a.md',
  'in/src/../absent',
  'in/dangling',
  'repo/out/a.md',
  'in/through',
])('refuses %s', async (path) => {
  await expect(check(path)).rejects.toMatchObject({ code: 'usage', message: expect.stringContaining(path) });
});

it.each(['', 'in/a.md', 'in/absent', 'repo-inputs/a.md', 'repo/../in/a.md', 'in/loop'])('allows %j', async (path) => {
  await expect(check(path)).resolves.toBeUndefined();
});
