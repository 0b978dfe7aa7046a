import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { LIMITS } from '@pragent/domain';
import { newRepo } from '@pragent/testing/git-repo';
import { workTree } from './work-tree';

it('reads files as a commit would give them', async () => {
  const repo = newRepo();
  repo.write({
    'a/b.md': 'é\n',
    wide: Buffer.from('\ufeffwide', 'utf16le'),
    empty: '',
    image: Buffer.alloc(99),
    giant: 'x'.repeat(40_000),
  });
  truncateSync(join(repo.dir, 'giant'), LIMITS.fileBytes + 1);

  expect(await Promise.all(['a/b.md', 'wide', 'empty', 'image', 'giant'].map(workTree(repo.dir).read))).toEqual([
    { kind: 'text', text: 'é\n' },
    { kind: 'text', text: 'wide' },
    { kind: 'text', text: '' },
    { kind: 'binary' },
    { kind: 'too_large' },
  ]);
});

it('never follows a symlink or leaves the root', async () => {
  const repo = newRepo();
  repo.write({
    secret: 's',
    'root/a/b': 'b',
    'root/link': { link: '../secret' },
    'root/up': { link: '..' },
    'root/.git/config': 'c',
  });
  execFileSync('mkfifo', [join(repo.dir, 'root/pipe')]);
  const tree = workTree(join(repo.dir, 'root'));

  expect(await tree.read('link')).toEqual({ kind: 'symlink', target: '../secret' });
  const unreachable = ['up/secret', '../secret', 'a/../../secret', join(repo.dir, 'secret'), '.git/config'];
  for (const path of [...unreachable, '', 'a', 'a/b/c', 'none', 'pipe', 'a\0', 'x'.repeat(5000)]) {
    expect(await tree.read(path)).toBeUndefined();
  }
});
