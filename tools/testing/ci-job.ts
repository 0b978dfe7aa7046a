import { afterEach } from '@jest/globals';
import { runGit } from './forge-world';
import { modelThat, pragent } from './pragent';
import { CART, fileWith } from './samples';
import { filesSent, isTriage, isVerification } from './scripts';
import { tempDir } from './temp-dir';

const worlds = [];
afterEach(() => Promise.all(worlds.splice(0).map((world) => world.close())));

function variablesOf({ address: { type, webUrl, apiUrl, repo }, users }, number) {
  const { token } = users.bot;
  if (type === 'gitlab') {
    const project = { CI_SERVER_URL: webUrl, CI_API_V4_URL: apiUrl, CI_MERGE_REQUEST_PROJECT_PATH: repo };
    return { ...project, GITLAB_CI: 'true', CI_MERGE_REQUEST_IID: String(number), GITLAB_TOKEN: token };
  }
  return {
    GITHUB_ACTIONS: 'true',
    GITHUB_SERVER_URL: webUrl,
    GITHUB_API_URL: apiUrl,
    GITHUB_REPOSITORY: repo,
    GITHUB_EVENT_NAME: 'pull_request',
    GITHUB_EVENT_PATH: fileWith('event.json', JSON.stringify({ pull_request: { number } })),
    ...(type === 'gitea' ? { GITEA_ACTIONS: 'true', GITEA_TOKEN: token } : { GITHUB_TOKEN: token }),
  };
}

/** A pull request in a new world, and its CI job, which `start` runs. By default it brings the bug of `samples`. */
export async function pullRequestIn(
  makeWorld,
  { before = {}, change = CART.change, start = pragent, ...details } = {},
) {
  const world = await makeWorld({ ...CART.before, ...before });
  worlds.push(world);
  const [{ clone }, branch] = [world, 'feature'];
  clone.git('checkout', '--quiet', '-b', branch, 'main');
  clone.commit(change);
  const pull = await world.openPullRequest({ branch, title: 'Sum the cart', description: '', ...details });

  /** Runs pragent as the forge's own CI would, in a fresh depth-1 clone. */
  async function job(script, { args = [], env = {} } = {}) {
    const cwd = tempDir();
    await runGit(
      cwd,
      'clone',
      '--quiet',
      '--depth=1',
      '--branch',
      details.fromFork ? 'main' : branch,
      world.cloneUrl('bot'),
      '.',
    );
    const model = await modelThat(script);
    const variables = { ...variablesOf(world, pull.number), ...model.env('anthropic-messages'), ...env };
    const run = await start(['--format=json', ...args], { cwd, env: variables });
    const { requests } = model;
    const reviews = requests.filter((request) => !isVerification(request) && !isTriage(request));
    return {
      ...run,
      requests,
      reviews,
      sent: reviews.flatMap(filesSent),
      result: run.stdout && JSON.parse(run.stdout),
    };
  }

  const summaries = async () => (await pull.comments()).filter(({ author }) => author === world.users.bot.login);
  return {
    world,
    pull,
    job,
    summaries,
    summary: async () => (await summaries()).at(-1),
    status: async () => (await world.statuses(clone.git('rev-parse', branch))).at(-1),
    async push(files) {
      clone.git('checkout', '--quiet', branch);
      clone.commit(files);
      await clone.push(branch);
    },
  };
}
