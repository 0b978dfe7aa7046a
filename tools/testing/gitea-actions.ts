import { eventually } from './eventually';

/** With these among its files, a world queues a job for each pull request. */
export const WORKFLOW = {
  '.gitea/workflows/review.yml':
    'on: pull_request\njobs:\n  review:\n    runs-on: test\n    steps:\n      - run: pragent\n',
};

/** Registers as the repository's runner and takes the queued job, to get the token that Gitea Actions gives one. */
export async function takeJobToken({ api, address }) {
  async function call(method, body, headers = {}) {
    const reply = await fetch(`${address.webUrl}/api/actions/runner.v1.RunnerService/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
    return reply.json();
  }

  const { token } = await api('operator', 'POST', `/repos/${address.repo}/actions/runners/registration-token`);
  const { runner } = await call('Register', { name: 'test', token, labels: ['test'] });
  let task;
  await eventually(async () => {
    ({ task } = await call('FetchTask', {}, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token }));
    return task;
  });
  return task.context.token;
}
