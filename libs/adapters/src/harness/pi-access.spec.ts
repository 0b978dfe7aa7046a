import { beforeEach, describe, expect, it, jest } from '@jest/globals';
import { prepareWorker } from '@pragent/application';
import { parseOrgPolicy, policySchema } from '@pragent/domain';
import { observeRun } from '@pragent/testing/harness-run';
import { dryRunLocally, memoryRuntime, reviewLocally, withBug } from '@pragent/testing/memory-ports';
import { HARNESSES } from './harnesses';
import { readPiAccess } from './pi-access';
import { targetsOf } from './pi/target';
import { readModelConnection } from './shared/model-connection';
import { watchedFetch } from './shared/watch-fetch';

const KEY = 'key-do-not-print';
const URL = 'https://llm.example.com';
const GATE = { provider: 'openai', base_url: `${URL}/v1`, api_key_env: 'GATE_KEY' };
const OPTIONS = { retryDelayMs: 1, stallMs: 30_000, batch: false };

// No request leaves the process.
const sent = [];
globalThis.fetch = watchedFetch(async (url, { headers, body }) => {
  sent.push({ url, headers: Object.fromEntries(headers), body: JSON.parse(body) });
  return new Response('No.', { status: 403 });
});
beforeEach(() => {
  sent.length = 0;
  jest.replaceProperty(process, 'env', {
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
});

const connectionsIn = (connections) => parseOrgPolicy('policy.yml', JSON.stringify({ connections })).connections;

async function modelNamed(name, env, connections = {}, policy = {}) {
  const access = readPiAccess(env, {}, connectionsIn(connections));
  return (await access.connect(OPTIONS, policySchema.parse(policy)))(name);
}

async function requestFor(name, env, connections) {
  await observeRun((await modelNamed(name, env, connections)).harness, { model: name });
  return sent.at(-1);
}

describe('a base URL', () => {
  it.each([
    ['openai', '/v1', 'gpt-5.2', '/v1/chat/completions'],
    ['openai', '/v1', 'gpt-5.4-mini', '/v1/responses'],
    ['openai', '/v1', 'gpt-5-codex', '/v1/responses'],
    ['', '/v1', 'gpt-6', '/v1/responses'],
    ['', '/v1', 'azure/gpt-5.10', '/v1/responses'],
    ['', '/v1', 'gpt-oss:120b', '/v1/chat/completions'],
    ['openrouter', '/v1', 'openai/gpt-5.5', '/v1/chat/completions'],
    ['google', '/v1', 'gemini-2.5-pro', '/v1/chat/completions'],
    ['anthropic', '/v1', 'claude-opus-5', '/v1/messages'],
    ['azure', '/openai/v1', 'gpt-5.5', '/openai/v1/responses?api-version=v1'],
    ['amazon-bedrock', '', 'amazon.nova-pro-v1:0', '/model/amazon.nova-pro-v1%3A0/converse-stream'],
    ['amazon-bedrock', '/openai/v1', 'openai.gpt-oss-120b-1:0', '/openai/v1/chat/completions'],
  ])('of provider %j at %j sends %s to %s', async (provider, base, model, path) => {
    const env = { PRAGENT_PROVIDER: provider, PRAGENT_BASE_URL: URL + base, PRAGENT_API_KEY: KEY };
    expect((await requestFor(model, env)).url).toBe(URL + path);
  });

  it.each(['openai', 'anthropic', 'amazon-bedrock'])(
    'stays chat completions as OPENCODE_BASE_URL, for %s',
    async (name) => {
      const { url, headers } = await requestFor('gpt-5.5', { OPENCODE_PROVIDER: name, OPENCODE_BASE_URL: `${URL}/v1` });
      expect([url, headers.authorization]).toEqual([`${URL}/v1/chat/completions`, undefined]);
    },
  );

  it("of a named connection speaks its provider's protocol, and gets no usual key", async () => {
    const gemini = { provider: 'google', base_url: `${URL}/v1beta/` };
    const request = await requestFor('gemini:gemini-2.5-pro', { GEMINI_API_KEY: KEY }, { gemini });

    expect(request.url).toBe(`${URL}/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse`);
    expect(JSON.stringify(request)).not.toContain(KEY);
  });
});

describe("a cloud's own address", () => {
  const profile = (partition, region) => `arn:${partition}:bedrock:${region}:123456789012:inference-profile/us.a-v1:0`;

  it.each([
    ['m', {}, 'us-east-1.amazonaws.com'],
    ['m', { AWS_DEFAULT_REGION: 'eu-west-3' }, 'eu-west-3.amazonaws.com'],
    [profile('aws', 'us-west-2'), { AWS_REGION: 'eu-west-3' }, 'us-west-2.amazonaws.com'],
    [profile('aws-cn', 'cn-north-1'), {}, 'cn-north-1.amazonaws.com.cn'],
  ])('for %s on Bedrock, with %j, is in %s', async (model, env, host) => {
    const { url } = await requestFor(model, { PRAGENT_PROVIDER: 'bedrock', AWS_BEARER_TOKEN_BEDROCK: KEY, ...env });
    expect(url).toBe(`https://bedrock-runtime.${host}/model/${encodeURIComponent(model)}/converse-stream`);
  });

  it.each([
    ['global', 'aiplatform.googleapis.com'],
    ['eu', 'aiplatform.eu.rep.googleapis.com'],
    ['us-east5', 'us-east5-aiplatform.googleapis.com'],
  ])('for Claude on Vertex AI in %s is %s', (region, host) => {
    const env = { PRAGENT_PROVIDER: 'vertex', CLOUD_ML_REGION: region, ANTHROPIC_VERTEX_PROJECT_ID: 'shop' };
    expect(targetsOf(readModelConnection(env), OPTIONS)('claude-opus-5').model).toMatchObject({
      api: 'anthropic-messages',
      baseUrl: `https://${host}/v1/projects/shop/locations/${region}`,
    });
  });
});

describe('the price and window of a model', () => {
  const factsOf = ({ price, contextWindow }) => ({ price, contextWindow });
  const opaque = 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/k3x9';
  const sonnet = 'us.anthropic.claude-sonnet-4-5-20250929-v1:0';

  it.each([
    [opaque, 'claude-opus-5'],
    [`arn:aws:bedrock:us-east-1:123456789012:inference-profile/${sonnet}`, sonnet],
  ])('%s are those of %s', async (id, behind) => {
    const env = { PRAGENT_PROVIDER: 'bedrock', PRAGENT_DEPLOYMENTS: `other=m, ${opaque}=claude-opus-5` };
    const facts = factsOf(await modelNamed(id, env));

    expect(facts).toEqual(factsOf(await modelNamed(behind, env)));
    expect(Math.min(facts.price.input, facts.contextWindow)).toBeGreaterThan(0);
  });

  it('come from NAME:model before the id alone', async () => {
    const prices = { 'gate:m.1': { input: 1, output: 1 }, 'm.1': { input: 2, output: 2 } };
    const inputOf = async (name) =>
      (await modelNamed(name, { GATE_KEY: KEY }, { gate: GATE, other: GATE }, { prices })).price.input;

    expect([await inputOf('gate:m.1'), await inputOf('other:m.1')]).toEqual([1, 2]);
  });
});

describe('a key', () => {
  it('that a gateway keeps in a usual variable sets up no connection to that provider', async () => {
    const [env, gate] = [{ OPENAI_API_KEY: KEY }, { ...GATE, api_key_env: 'OPENAI_API_KEY' }];

    await expect(modelNamed('gpt-5.4', env, { gate })).rejects.toThrow('names no connection');
    expect((await requestFor('gate:m', env, { gate })).headers.authorization).toBe(`Bearer ${KEY}`);
  });

  it("is the provider's usual one at the provider's own address", async () => {
    const request = await requestFor(
      'direct:claude-opus-5',
      { ANTHROPIC_API_KEY: KEY },
      { direct: { provider: 'anthropic' } },
    );
    expect(request).toMatchObject({ url: 'https://api.anthropic.com/v1/messages', headers: { 'x-api-key': KEY } });
  });

  it('may be a header of its own', async () => {
    const gate = { base_url: URL, headers_env: { Authorization: 'LOGIN' }, headers: { 'x-version': 2 } };
    const { headers } = await requestFor('gate:m', { LOGIN: `Basic ${KEY}` }, { gate });
    expect(headers).toMatchObject({ authorization: `Basic ${KEY}`, 'x-version': '2' });
  });
});

describe('an org policy', () => {
  const worldOf = (policy, { env = { GATE_KEY: KEY }, flags, own } = {}) => ({
    ...withBug(own),
    env,
    flags: { orgPolicy: '/org/policy.yml', ...flags },
    files: {
      '/org/policy.yml': JSON.stringify({ connections: { gate: GATE }, models: { lite: 'gate:m' }, ...policy }),
    },
    ports: { harnesses: HARNESSES },
  });
  const spare = { gate: GATE, spare: { ...GATE, api_key_env: 'SPARE_KEY' } };
  const skill = { '.pragent/skills/team.md': '---\nmodel: spare:m\n---\nLook.' };

  it.each([
    [{}, 'gate:m'],
    [{ flags: { model: 'gate:flag' }, own: skill }, 'gate:flag'],
    [{ env: { GATE_KEY: KEY, PRAGENT_MODEL: 'gate:variable' }, flags: { tier: 'full' } }, 'gate:variable'],
  ])('is a whole configuration, and needs no key for a connection that is not used: %j', async (options, model) => {
    const world = worldOf({ connections: spare }, { ...options, flags: { tier: 'lite', ...options.flags } });
    expect((await dryRunLocally(world)).skills[0].model).toBe(model);
  });

  it.each([
    [{}, { env: {} }, 'The connection gate needs the variable GATE_KEY, which is not set'],
    [{ connections: spare, models: { lite: 'gate:m', fallback: ['spare:m'] } }, {}, 'needs the variable SPARE_KEY'],
    [{ connections: spare }, { own: skill }, 'needs the variable SPARE_KEY'],
    [{ connections: { gate: { ...GATE, headers_env: { 'x-tenant': 'TENANT' } } } }, {}, 'needs the variable TENANT'],
    [{}, { env: { GATE_KEY: `${KEY}\nmore` } }, 'GATE_KEY holds a line break'],
    [{ models: { lite: 'gat:m' } }, {}, 'names no connection: write NAME:model with one of gate'],
    [{ models: { lite: 'gat:m' } }, { env: { OPENAI_API_KEY: KEY } }, 'names an unknown connection'],
    [{ models: { lite: 'gate:' } }, {}, 'names only a connection'],
    [{}, { own: { '.pragent/config.yml': 'connections: { gate: { provider: openai } }' } }, 'only the org policy'],
    [{ connections: { gate: { provider: 'opnai', api_key_env: 'GATE_KEY' } } }, {}, 'Unknown provider "opnai"'],
    [{ connections: { gate: { provider: 'azure', auth: 'entra' } } }, {}, 'needs a base_url'],
    [{ connections: { gate: { provider: 'vertex' } } }, {}, 'needs a project and a region'],
    [{ connections: { gate: {} } }, {}, 'expected a provider or a base_url'],
    [{ connections: { gate: { ...GATE, auth: 'entra' } } }, {}, 'both api_key_env and auth'],
    [{ connections: { gate: { ...GATE, api_key_env: KEY } } }, {}, 'the name of a variable'],
    [{ connections: { gate: { ...GATE, api_key: KEY } } }, {}, 'api_key'],
    [{ connections: { gate: { base_url: `${URL}?key=${KEY}` } } }, {}, 'has a login, query or fragment'],
    [{ connections: { gate: { ...GATE, headers: { Host: 'a' } } } }, {}, 'is not a header that can be set'],
    [{ connections: { arn: GATE } }, {}, 'the start of an ARN'],
    [{}, { env: { PRAGENT_BASE_URL: URL, PRAGENT_HEADERS: KEY } }, 'PRAGENT_HEADERS is not a list of headers'],
  ])('%j with %j is refused before any call', async (policy, options, cause) => {
    const error = await reviewLocally(worldOf(policy, options)).catch((thrown) => thrown);

    expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining(cause) });
    expect([error.message.includes(KEY), sent]).toEqual([false, []]);
  });

  it('gives the server its models and secrets, or stops its start', async () => {
    const start = (env) => prepareWorker({ ...memoryRuntime(worldOf({}, { env })).runtime, secrets: [] });

    expect(await start({ GATE_KEY: KEY })).toMatchObject({
      operator: { stateKey: KEY },
      secrets: expect.arrayContaining([KEY]),
    });
    await expect(start({})).rejects.toThrow('needs the variable GATE_KEY');
  });
});
