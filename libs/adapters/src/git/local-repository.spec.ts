import { expect, it } from '@jest/globals';
import { newRepo } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { commitsSinceProfile } from './local-repository';

const since = (dir, generated_at) => commitsSinceProfile(dir, { generated_at }, { PATH: process.env.PATH });

it("counts the commits after the profile's date", async () => {
  const repo = newRepo();
  repo.commit();
  repo.commit({ HEAD: 'a file with the name of a revision' });
  expect([await since(repo.dir, '2020-01-01'), await since(repo.dir, '2099-01-01T00:00:00Z')]).toEqual([2, 0]);
});

it('gives no count without a date, a commit or a repository', async () => {
  const counts = [since(newRepo().dir, undefined), since(newRepo().dir, '2020-01-01'), since(tempDir(), '2020-01-01')];
  expect(await Promise.all(counts)).toEqual([undefined, undefined, undefined]);
});
