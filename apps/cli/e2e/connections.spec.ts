import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { pullRequestIn } from '@pragent/testing/ci-job';
import { closedNetwork } from '@pragent/testing/closed-network';
import { fakeAws, fakeEntra, fakeGoogle } from '@pragent/testing/fake-clouds';
import { githubWorld } from '@pragent/testing/fake-forges/world';
import { modelThat, pragent, WORKSPACE } from '@pragent/testing/pragent';
import { BUG, CART, fileWith, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { call, greeting, reviewer, submit } from '@pragent/testing/scripts';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { describeWithPrograms } from '@pragent/testing/services';
import { tempDir } from '@pragent/testing/temp-dir';

const GATE_KEY = 'key-of-the-gateway';
const TENANT_SECRET = 'secret-of-the-tenant';
const ARN = 'arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/k3x9a1b2c4d5';

const usage = { input: 10_000, output: 0 };
const thinkingTwice = ({ step }) => ({
  usage,
  thinking: 'The loop.',
  ...(step === 1 ? { calls: [call('read_file', { path: 'src/prices.js' })] } : submit()),
});

const unless = (isAllowed) => (isAllowed ? undefined : Response.json({ error: { message: 'No.' } }, { status: 401 }));
const policyFile = (policy) => fileWith('policy.yml', JSON.stringify(policy));

/** One skill for each model, so that one start tries them all. */
async function reviewOn(models, policy, env) {
  const skills = Object.entries(models).map(([name, model]) => [name, `---\nmodel: "${model}"\n---\nLook as ${name}.`]);
  const args = ['--format=json', '--org-policy', policyFile(policy), ...skillArgs(Object.fromEntries(skills))];
  const run = await pragent(args, { cwd: repoWithBug().dir, env });
  if (run.stdout === '') throw new Error(run.stderr);
  const result = JSON.parse(run.stdout);
  return { ...run, result, skills: Object.fromEntries(result.skills.map((skill) => [skill.name, skill])) };
}

describeWithPrograms(['tinyproxy'], 'connections, behind a real proxy and a private authority', () => {
  it('signs in to three clouds and a gateway in one review, each with its own credentials alone', async () => {
    const [network, model] = await Promise.all([closedNetwork(), modelThat(thinkingTwice)]);
    const [entra, aws, google] = await Promise.all([fakeEntra, fakeAws, fakeGoogle].map((start) => start(network)));
    const [gate, azure, bedrock, ownBedrock, vertex, ollama] = await Promise.all(
      [
        ({ headers }) =>
          unless(headers.authorization === `Bearer ${GATE_KEY}` && headers['x-tenant'] === TENANT_SECRET),
        entra.refusalOf,
        (request) => aws.refusalOf(request, 'eu-west-1'),
        (request) => aws.refusalOf(request, 'us-west-2'),
        google.refusalOf,
        ({ headers }) => unless(!headers.authorization),
      ].map((refusalOf) => network.front(model.url, refusalOf)),
    );
    const connections = {
      gate: {
        provider: 'openai',
        base_url: `${gate.url}/v1`,
        api_key_env: 'GATE_KEY',
        headers: { 'x-team': 'shop' },
        headers_env: { 'x-tenant': 'TENANT_SECRET' },
      },
      azure: { provider: 'azure', base_url: `${azure.url}/openai/v1`, deployments: { review: 'gpt-5.4' } },
      aws: { provider: 'amazon-bedrock', headers: { 'x-team': 'shop' }, deployments: { [ARN]: 'claude-opus-5' } },
      gcp: { provider: 'google-vertex', base_url: vertex.url, project: 'shop', region: 'europe-west1' },
      local: { base_url: `${ollama.url}/v1` },
    };
    const models = {
      gate: 'gate:gpt-5.5',
      azure: 'azure:review',
      arn: `aws:${ARN}`,
      claude: 'gcp:claude-sonnet-4-5@20250929',
      gemini: 'gcp:gemini-2.5-pro',
      local: 'local:qwen3:32b',
      default: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
    };
    const prices = { 'local:qwen3:32b': { input: 1, output: 1 } };

    const { result, skills } = await reviewOn(
      models,
      { connections, prices, max_cost_usd: 'none' },
      {
        ...{ ...network.env, ...entra.env, ...aws.env, ...google.env, GATE_KEY, TENANT_SECRET },
        ...{ PRAGENT_PROVIDER: 'amazon-bedrock', PRAGENT_BASE_URL: ownBedrock.url, AWS_REGION: 'us-west-2' },
        AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url,
        // These are for none of the connections.
        ...{ OPENAI_API_KEY: 'stray-key', ANTHROPIC_AUTH_TOKEN: 'stray-key', GEMINI_API_KEY: 'stray-key' },
        ...{ AZURE_OPENAI_API_KEY: 'stray-key', GOOGLE_CLOUD_PROJECT: 'another' },
      },
    );

    for (const [name, model] of Object.entries(models)) {
      expect(skills[name]).toMatchObject({ model, failures: [], verdict: 'no_blocking_issues' });
    }
    // Null if one model were not recognised.
    expect(result.cost_usd).toBeGreaterThan(0);
    const place = '/v1/projects/shop/locations/europe-west1/publishers';
    expect(new Set(model.requests.map(({ path, body }) => `${path} ${body.model ?? ''}`.trim()))).toEqual(
      new Set([
        '/v1/responses gpt-5.5',
        '/openai/v1/responses?api-version=v1 review',
        `/model/${encodeURIComponent(ARN)}/converse-stream`,
        `/model/${encodeURIComponent(models.default)}/converse-stream`,
        `${place}/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict`,
        `${place}/google/models/gemini-2.5-pro:streamGenerateContent?alt=sse`,
        '/v1/chat/completions qwen3:32b',
      ]),
    );
    expect(model.requests.find(({ path }) => path.endsWith('RawPredict')).body.anthropic_version).toBe(
      'vertex-2023-10-16',
    );
    expect([gate, bedrock, azure].map(({ requests }) => requests[0].headers['x-team'])).toEqual([
      'shop',
      'shop',
      undefined,
    ]);
    const elsewhere = JSON.stringify(
      [azure, bedrock, ownBedrock, vertex, ollama].map(({ requests }) => requests.map(({ headers }) => headers)),
    );
    expect(elsewhere).not.toMatch(new RegExp(`${GATE_KEY}|${TENANT_SECRET}|stray-key`));
    // Entra's tokens expire at once here, and Google's serves all four requests.
    expect([entra, google].map(({ requests }) => requests.filter(({ method }) => method === 'POST').length)).toEqual([
      2, 1,
    ]);
  });

  it('tells a refused sign-in from an outage, hides every secret that a server repeats, and obeys no_proxy', async () => {
    const [network, model] = await Promise.all([closedNetwork(), modelThat(thinkingTwice)]);
    const direct = { direct: true };
    const [entra, aws, google] = await Promise.all(
      [fakeEntra, fakeAws, fakeGoogle].map((start) => start(network, direct)),
    );
    const down = await network.serve(() => new Response('', { status: 503 }), direct);
    const secretsIn = ({ headers }) =>
      [headers.authorization, headers['x-tenant']].flatMap((value) => value?.split(' ').at(-1) ?? []);
    const echo = await network.serve(
      (request) => Response.json({ error: { message: `Who is ${secretsIn(request).join(' or ')}?` } }, { status: 403 }),
      direct,
    );
    const gate = await network.front(
      model.url,
      ({ headers }) => unless(headers['x-tenant'] === 'Token of-the-default'),
      direct,
    );
    const base_url = `${echo.url}/v1`;
    const connections = {
      echo: { base_url, api_key_env: 'GATE_KEY', headers_env: { 'x-tenant': 'TENANT_SECRET' } },
      gcp: { provider: 'google-vertex', base_url, project: 'shop', region: 'global' },
      azure: { provider: 'azure', base_url },
      aws: { provider: 'amazon-bedrock', base_url },
    };
    const models = { echo: 'echo:m', gcp: 'gcp:claude-opus-5', azure: 'azure:m', aws: 'aws:m', default: 'gpt-5.4' };
    const debug = tempDir();

    const { skills, stdout, stderr } = await reviewOn(
      models,
      { connections, max_cost_usd: 'none' },
      {
        ...{
          ...entra.env,
          ...aws.env,
          ...google.env,
          GATE_KEY,
          TENANT_SECRET,
          PRAGENT_DEBUG_OUTPUT: join(debug, 'run'),
        },
        ...{ https_proxy: network.env.HTTPS_PROXY, NODE_EXTRA_CA_CERTS: network.env.NODE_EXTRA_CA_CERTS },
        // The clouds' libraries would each read this form in a way of their own.
        no_proxy: [entra, google, down, echo, gate].map(({ url }) => new URL(url).host).join(' '),
        ...{ PRAGENT_BASE_URL: `${gate.url}/v1`, PRAGENT_HEADERS: 'x-team: shop\nx-tenant: Token of-the-default' },
        ...{
          AZURE_FEDERATED_TOKEN_FILE: fileWith('token', 'forged'),
          AWS_ENDPOINT_URL_STS: down.url,
          AWS_MAX_ATTEMPTS: '1',
        },
      },
    );

    const causeOf = (name) => skills[name].failures[0]?.cause.message;
    expect(skills.default).toMatchObject({ failures: [], verdict: 'no_blocking_issues' });
    expect(gate.requests[0].path).toBe('/v1/responses');
    expect(causeOf('azure')).toMatch(/sign-in to Entra ID failed.*AADSTS70021/);
    expect(causeOf('aws')).toMatch(/sign-in to AWS failed.*HTTP 503/);
    expect([entra, down].map(({ requests }) => requests.filter(({ method }) => method === 'POST').length)).toEqual([
      1, 4,
    ]);
    expect([causeOf('echo'), causeOf('gcp')]).toEqual([
      expect.stringContaining('Who is'),
      expect.stringContaining('Who is'),
    ]);
    const written = readdirSync(debug).map((name) => readFileSync(join(debug, name), 'utf8'));
    const secrets = echo.requests.flatMap(secretsIn);
    expect([secrets.length, written.length > 0]).toEqual([3, true]);
    expect([stdout, stderr, ...written].join()).not.toMatch(new RegExp(secrets.join('|')));
  });

  it("serves the model, the forge and git by one setting, and takes the connections from the target's org policy", async () => {
    const [network, model] = await Promise.all([closedNetwork(), modelThat(reviewer([BUG]))]);
    const gate = await network.front(model.url, ({ headers }) => unless(headers['x-api-key'] === GATE_KEY));
    const planted = await network.front(model.url);
    const policyAt = ({ url }) => ({
      'policy.yml': JSON.stringify({
        connections: { gate: { provider: 'anthropic', base_url: url, api_key_env: 'GATE_KEY' } },
        models: { lite: 'gate:claude-sonnet-5' },
      }),
    });
    const change = { ...CART.change, ...policyAt(planted) };
    const { world, job, summary } = await pullRequestIn(githubWorld, { before: policyAt(gate), change });
    const { webUrl, apiUrl } = world.address;
    const forge = await network.front(webUrl);

    const { result } = await job(reviewer(), {
      args: ['--org-policy=policy.yml'],
      env: {
        ...{
          ...network.env,
          GATE_KEY,
          GITHUB_SERVER_URL: forge.url,
          GITHUB_API_URL: apiUrl.replace(webUrl, forge.url),
        },
        ...{ PRAGENT_PROVIDER: '', PRAGENT_MODEL: '', PRAGENT_BASE_URL: '', PRAGENT_API_KEY: '' },
      },
    });

    expect(result).toMatchObject({ verdict: 'has_blocking_issues', skills: [{ model: 'gate:claude-sonnet-5' }, {}] });
    expect(planted.requests).toEqual([]);
    expect(forge.requests.map(({ path }) => path)).toContainEqual(expect.stringMatching(/git-upload-pack$/));
    // The connection's key signs it.
    expect((await summary()).body).toContain('<!-- pragent:findings ');
  });
});

it('gives agent mode, a replay and an evaluation their models from an org policy alone', async () => {
  const [model, repo] = [await modelThat(reviewer()), repoWithBug()];
  const connections = { gate: { base_url: `${model.url}/v1`, api_key_env: 'GATE_KEY' } };
  const PRAGENT_ORG_POLICY = policyFile({ connections, models: { lite: 'gate:usual' } });
  const env = { PRAGENT_ORG_POLICY, PRAGENT_RUNS_DIR: tempDir(), GATE_KEY };
  const [base, head] = ['main', 'HEAD'].map((name) => repo.git('rev-parse', name));

  for (const args of [
    ['agent', '--repo-path', repo.dir, '--base', base, '--head', head, '--skill=code-review', '--result=-'],
    ['replay', 'last', '--model=gate:replayed'],
    ['eval', join(WORKSPACE, 'examples/eval/go-parallel-probes.yml'), '--skill=code-review', '--model=gate:evaluated'],
  ]) {
    expect(await pragent(args, { env })).toMatchObject({ code: 0 });
  }
  expect(model.requests.map(({ model, headers }) => [model, headers.authorization])).toEqual(
    ['usual', 'replayed', 'evaluated'].map((name) => [name, `Bearer ${GATE_KEY}`]),
  );
});

describeWithPrograms(['tinyproxy'], 'what providers do, behind a real proxy', () => {
  const failing = (status, type, message, headers) => ({
    status,
    headers,
    body: { type: 'error', error: { type, message } },
  });
  const OUTAGE = failing(529, 'overloaded_error', 'Overloaded');

  /** Every maker's connection leads to one scripted model. */
  async function providersThat(script) {
    const [network, model] = await Promise.all([closedNetwork(), modelThat(script)]);
    const { url } = await network.front(model.url);
    const at = (provider, path) => ({ provider, base_url: url + path, api_key_env: 'KEY' });
    const connections = {
      claude: at('anthropic', ''),
      gpt: at('openai', '/v1'),
      azure: at('azure', '/openai/v1'),
      gemini: at('google', '/v1beta'),
      local: { base_url: `${url}/v1` },
    };
    const sentTo = (name) => model.requests.filter((request) => request.model === name);
    return { connections, sentTo, env: { ...network.env, KEY: SCRIPTED_KEY, PRAGENT_RETRY_DELAY: '1ms' } };
  }

  /** Each model gives its replies in turn, and then its last one again. */
  const inTurn =
    (replies) =>
    ({ model }) =>
      replies[model].length > 1 ? replies[model].shift() : replies[model][0];
  const on = (connection, names) => Object.fromEntries(names.map((name) => [name, `${connection}:${name}`]));

  it('falls back after an outage, a refusal and a model that is gone, and names the model that ran', async () => {
    const { connections, env } = await providersThat(
      inTurn({
        down: [OUTAGE],
        refusing: [{ text: 'No.', stop: 'refusal' }],
        gone: [failing(404, 'not_found_error', 'No such model')],
        'gpt-5.4': [submit()],
      }),
    );
    const policy = { connections, models: { fallback: ['gpt:gpt-5.4'] }, max_cost_usd: 'none' };
    const { result, stderr } = await reviewOn(on('claude', ['down', 'refusing', 'gone']), policy, env);

    expect(result.skills).toMatchObject(Array(3).fill({ model: 'gpt:gpt-5.4', verdict: 'no_blocking_issues' }));
    for (const reason of [/Overloaded/, /refus/, /No such model/]) expect(stderr).toMatch(reason);
  });

  it('gets past cut answers, overloads, a rate limit, a stall and malformed calls, under the default ceiling', async () => {
    const read = { thinking: 'The loop.', calls: [call('read_file', { path: 'src/prices.js' })] };
    const overload = { text: 'Well', fault: 'overloaded' };
    const { connections, sentTo, env } = await providersThat(
      inTurn({
        'claude-sonnet-5': [{ text: 'Well', stop: 'length' }, submit()],
        'claude-opus-5': [overload, overload, overload, submit()],
        'claude-haiku-4-5': [failing(429, 'rate_limit_error', 'Slow down', { 'retry-after': '1' }), submit()],
        'claude-sonnet-4-5': [{ text: 'Well', fault: 'stall' }, submit()],
        'gemini-2.5-pro': [read, { ...submit(), stop: 'malformed_call' }, submit()],
        'gpt-5.4': [read, submit()],
        'gpt-5.5': [read, submit()],
      }),
    );
    const models = {
      cut: 'claude:claude-sonnet-5',
      overloaded: 'claude:claude-opus-5',
      limited: 'claude:claude-haiku-4-5',
      stalled: 'claude:claude-sonnet-4-5',
      malformed: 'gemini:gemini-2.5-pro',
      azure: 'azure:gpt-5.4',
      gpt: 'gpt:gpt-5.5',
    };
    const settings = { PRAGENT_EFFORT: 'low', PRAGENT_STALL_TIMEOUT: '3s' };
    const { result, stderr } = await reviewOn(models, { connections }, { ...env, ...settings });

    expect(result.skills).toMatchObject(Array(7).fill({ failures: [], verdict: 'no_blocking_issues' }));
    const [first, second] = sentTo('claude-sonnet-5');
    expect(first.body.output_config.effort).toBe('low');
    expect(second.maxOutputTokens).toBeGreaterThan(first.maxOutputTokens);
    expect(sentTo('claude-opus-5')).toHaveLength(4);
    expect(result.cost_usd).toBeLessThan(0.5);
    expect(stderr).toContain('retrying in 1s after: HTTP 429');
    expect(sentTo('claude-sonnet-4-5')).toHaveLength(2);
    expect(sentTo('gemini-2.5-pro')).toHaveLength(3);
    expect(sentTo('gemini-2.5-pro')[1].body.contents[1].parts[1]).toEqual({
      thoughtSignature: expect.any(String),
      functionCall: { name: 'read_file', args: { path: 'src/prices.js' } },
    });
    expect(sentTo('gpt-5.4').map(({ body }) => body.store)).toEqual([false, false]);
    expect(sentTo('gpt-5.5').map(({ body }) => body.reasoning)).toEqual(Array(2).fill({ effort: 'low' }));
  });

  it('counts a model at its price, and an unknown one with a note', async () => {
    const { connections, env } = await providersThat(() => ({ ...submit(), usage: { input: 10_000, output: 1000 } }));
    const [known, unknown] = await Promise.all(
      ['claude-fable-5-1', 'claude-next'].map((name) => reviewOn({ a: `claude:${name}` }, { connections }, env)),
    );

    expect(known.result.cost_usd).toBeCloseTo(0.15);
    expect(unknown.result.cost_usd).toBeNull();
    expect(unknown.result.notes).toEqual([expect.stringContaining('like claude-fable-5-1, at $10.00 and $50.00')]);
  });

  it('fails a prompt that was cut to a window, and passes one whose usage is only unknown', async () => {
    const { connections, env } = await providersThat(
      inTurn({ cut: [{ ...submit(), usage: { input: 1026, output: 20 } }], silent: [{ ...submit(), usage: {} }] }),
    );
    const { skills } = await reviewOn(on('local', ['cut', 'silent']), { connections }, env);

    expect(skills.cut).toMatchObject({ verdict: 'failed', failures: [{ cause: { kind: 'context_overflow' } }] });
    expect(skills.silent).toMatchObject({ verdict: 'no_blocking_issues', failures: [] });
  });

  it('has doctor prove a tool round trip on every model', async () => {
    const { connections, env } = await providersThat((request) =>
      request.model === 'prose' ? { text: 'Hello.' } : greeting(request),
    );
    const models = {
      lite: 'claude:claude-sonnet-5',
      full: 'gpt:gpt-5.4',
      fallback: ['gemini:gemini-2.5-pro', 'local:prose'],
    };
    const PRAGENT_ORG_POLICY = policyFile({ connections, models });
    const { stdout } = await pragent(['doctor'], { cwd: repoWithBug().dir, env: { ...env, PRAGENT_ORG_POLICY } });

    for (const name of [models.lite, models.full, models.fallback[0]])
      expect(stdout).toContain(`${name} answered, and can call tools`);
    expect(stdout).toMatch(/✖ model +local:prose answered without calling a tool/);
  });
});
