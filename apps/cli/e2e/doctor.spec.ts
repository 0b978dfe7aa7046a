import { expect, it } from '@jest/globals';
import { modelThat, pragent } from '@pragent/testing/pragent';
import { fileWith, repoWithBug } from '@pragent/testing/samples';
import { call } from '@pragent/testing/scripts';

it('names the layer of each setting, and tries the model', async () => {
  const model = await modelThat(() => ({ calls: [call('submit_greeting', { greeting: 'Hello' })] }));
  const env = { ...model.env(), PRAGENT_ORG_POLICY: fileWith('policy.yml', 'max_cost_usd: 2\nlocked: [max_cost_usd]') };
  const { code, stdout } = await pragent(['doctor'], {
    cwd: repoWithBug({ '.pragent/config.yml': 'language: de\n' }).dir,
    env,
  });

  expect(code).toBe(0);
  for (const line of [
    /max_cost_usd +2 +\(the org policy, locked\)/,
    /language +"de" +\(\.pragent\/config\.yml\)/,
    /models\.full +"scripted-model" +\(PRAGENT_MODEL\)/,
    /max_comments +10 +\(default\)/,
    /✔ git +git version/,
    /✔ skills +\d+ skills: .*code-review/,
    /✔ model +scripted-model answered, and can call tools/,
  ]) {
    expect(stdout).toMatch(line);
  }
});

it('checks the model alone with --test', async () => {
  const model = await modelThat(() => ({ calls: [call('submit_greeting', { greeting: 'Hello' })] }));
  const { code, stdout } = await pragent(['doctor', '--test'], { env: model.env() });

  expect([code, stdout]).toEqual([0, expect.stringMatching(/^scripted-model .* answered in .*\n$/)]);
});

it('reports every problem at once, each with its fix', async () => {
  const cwd = repoWithBug({ '.pragent/config.yml': 'langauge: de\n' }).dir;
  const env = {
    PRAGENT_PROVIDER: 'anthropic',
    GITLAB_CI: 'true',
    CI_SERVER_URL: 'http://127.0.0.1:9',
    CI_PROJECT_PATH: 'acme/shop',
  };
  const { code, stdout } = await pragent(['doctor', '--skill', './missing.md'], { cwd, env });

  expect(code).toBe(2);
  expect(stdout).toMatch(
    /✖ config .*did you mean language[^]*✖ skills .*check the path[^]*✖ model .*set PRAGENT_API_KEY[^]*✖ forge .*GITLAB_TOKEN is not set/,
  );
});
