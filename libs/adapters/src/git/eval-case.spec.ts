import { execFileSync } from 'node:child_process';
import { request as send } from 'node:http';
import { expect, it } from '@jest/globals';
import { repoWithBug } from '@pragent/testing/samples';
import { openCase } from './eval-case';
import { AUTHORIZATION, listen, serveGit } from './testing/git-server.mjs';

const access = { env: { PATH: process.env.PATH, GITHUB_TOKEN: 'a-forge-token' }, signal: new AbortController().signal };
const range = (origin, baseId, headId) => ({
  kind: 'commits',
  repo: 'acme/shop',
  cloneUrl: `${origin}/acme/shop.git`,
  baseId,
  headId,
});

/** Open to anyone. `credentials` are those that clients sent. */
async function servePublicly(dir) {
  const { origin } = await serveGit(dir);
  const credentials = [];
  const relay = await listen((request, response) => {
    const { method, url, headers } = request;
    if (headers.authorization) credentials.push(headers.authorization);
    const options = { method, headers: { ...headers, authorization: AUTHORIZATION } };
    request.pipe(
      send(origin + url, options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))),
    );
  });
  return { origin: relay, credentials };
}

it('fetches as far back as the merge base, without a token', async () => {
  const repo = repoWithBug();
  const commit = (nth) =>
    `commit refs/heads/main\ncommitter T <> ${nth} +0000\ndata 0\n${nth ? '' : `from ${repo.base}\n`}\n`;
  const input = Array.from({ length: 50 }, (_, nth) => commit(nth)).join('');
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.dir, input });
  const { origin, credentials } = await servePublicly(repo.dir);

  const change = await openCase(range(origin, repo.git('rev-parse', 'main'), repo.head), undefined, access);
  const files = await change.changedFiles().finally(change.close);

  expect(change.baseId).toBe(repo.base);
  expect(files.map(({ path }) => path)).toEqual(['src/cart.js']);
  expect(credentials).toEqual([]);
});

it('says what to do about a lost commit, and about a private repository', async () => {
  const { dir, base, head } = repoWithBug();
  const [open, closed] = await Promise.all([servePublicly(dir), serveGit(dir)]);

  await expect(openCase(range(open.origin, base, 'f'.repeat(40)), undefined, access)).rejects.toThrow(
    /did not send the commits/,
  );
  await expect(openCase(range(closed.origin, base, head), undefined, access)).rejects.toThrow(/pass --repos/);
});
