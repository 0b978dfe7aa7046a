import { describe, expect, it } from '@jest/globals';
import { modelSecrets, readModelConnection, readModelVariable } from './model-connection';

const connectionOf = (env, flags = {}) => readModelConnection(env, readModelVariable(env, flags));

const KEY = 'key-do-not-print';
const URL = 'http://127.0.0.1:1/v1';
const anthropic = { provider: 'anthropic', apiKey: KEY };
const endpoint = { provider: 'openai-compatible', model: 'm', baseUrl: URL };

describe('readModelConnection', () => {
  it.each([
    [{}, undefined],
    [{ PRAGENT_PROVIDER: '', PRAGENT_API_KEY: ' ' }, undefined],
    [{ GITHUB_TOKEN: KEY, HF_TOKEN: KEY, AWS_BEARER_TOKEN_BEDROCK: KEY, CLOUDFLARE_API_KEY: KEY }, undefined],
    [{ ANTHROPIC_API_KEY: `${KEY}\n`, ANTHROPIC_BASE_URL: URL, OPENAI_API_KEY: 'other' }, anthropic],
    [{ OPENAI_API_KEY: KEY }, { provider: 'openai', apiKey: KEY }],
    [
      { ANTHROPIC_API_KEY: 'other', GEMINI_API_KEY: KEY, PRAGENT_MODEL: 'gemini-2.5-pro' },
      { provider: 'google', model: 'gemini-2.5-pro', apiKey: KEY },
    ],
    [{ PERGENT_PROVIDER: 'Anthropic', OPENCODE_API_KEY: KEY, ANTHROPIC_API_KEY: 'other' }, anthropic],
    [
      { PRAGENT_PROVIDER: 'huggingface', PRAGENT_MODEL: 'm', HF_TOKEN: KEY },
      { provider: 'huggingface', model: 'm', apiKey: KEY },
    ],
    [
      { PRAGENT_PROVIDER: 'amazon-bedrock', PRAGENT_MODEL: 'm' },
      { provider: 'amazon-bedrock', model: 'm', auth: 'aws' },
    ],
    [{ PRAGENT_BASE_URL: `${URL}/`, PRAGENT_MODEL: 'm', OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY }, endpoint],
    [
      { PRAGENT_PROVIDER: 'openai', PRAGENT_BASE_URL: URL, PRAGENT_MODEL: 'm', OPENAI_API_KEY: KEY },
      { ...endpoint, provider: 'openai', apiKey: KEY },
    ],
    [
      { PRAGENT_PROVIDER: 'anthropic', PRAGENT_BASE_URL: URL, ANTHROPIC_API_KEY: KEY },
      { ...anthropic, baseUrl: URL },
    ],
    [
      { OPENCODE_PROVIDER: 'anthropic', OPENCODE_BASE_URL: URL, OPENCODE_API_KEY: KEY },
      { ...anthropic, baseUrl: URL, api: 'openai-completions' },
    ],
    [
      { OPENCODE_BASE_URL: URL, OPENCODE_MODEL: 'm', OPENCODE_NPM: '@ai-sdk/openai' },
      { ...endpoint, api: 'openai-responses' },
    ],
    [
      { PRAGENT_BASE_URL: URL, PRAGENT_MODEL: 'm', PRAGENT_API: 'anthropic-messages', OPENCODE_NPM: 'ignored' },
      { ...endpoint, api: 'anthropic-messages' },
    ],
  ])('reads %j', (env, connection) => {
    expect(connectionOf(env)).toEqual(connection);
  });

  it('puts --model before the variables', () => {
    expect(connectionOf({ ANTHROPIC_API_KEY: KEY, PRAGENT_MODEL: 'a' }, { model: 'b' }).model).toBe('b');
    expect(() => connectionOf({}, { model: 'b' })).toThrow('--model is set without a provider');
  });

  it.each([
    [{ PRAGENT_PROVIDER: 'anthropic', OPENAI_API_KEY: KEY }, /no key: set PRAGENT_API_KEY, or ANTHROPIC_API_KEY/],
    [{ PRAGENT_PROVIDER: 'github-copilot', PRAGENT_MODEL: 'm', GITHUB_TOKEN: KEY }, /no key/],
    [{ PRAGENT_PROVIDER: 'two\nlines' }, /no key.*PRAGENT_BASE_URL/],
    [{ PRAGENT_API_KEY: KEY, ANTHROPIC_API_KEY: KEY }, /PRAGENT_API_KEY is set without a provider/],
    [{ OPENCODE_MODEL: 'm' }, /OPENCODE_PROVIDER is not set, and OPENCODE_MODEL is set without/],
    [{ OPENCODE_PROVIDER: 'Azure' }, /has no key.*AZURE_OPENAI_API_KEY/],
    [{ PRAGENT_BASE_URL: 'localhost:11434' }, /PRAGENT_BASE_URL is not an http or https URL/],
    [{ PRAGENT_BASE_URL: KEY }, /not an http or https URL/],
    [{ PRAGENT_BASE_URL: `http://me:${KEY}@127.0.0.1:1` }, /has a login/],
    [{ PRAGENT_BASE_URL: `${URL}?key=${KEY}` }, /query/],
    [{ ANTHROPIC_API_KEY: KEY, PRAGENT_API: KEY }, /PRAGENT_API names no known protocol.*openai-completions/],
    [{ ANTHROPIC_API_KEY: KEY, OPENCODE_NPM: 'left-pad' }, /OPENCODE_NPM names no known protocol/],
    [{ ANTHROPIC_API_KEY: `sk-ant-oat01-${KEY}` }, /subscription token/],
    [{ ANTHROPIC_API_KEY: `${KEY}\nmore` }, /no header can carry/],
    [{ ANTHROPIC_API_KEY: `${KEY}…` }, /no header can carry/],
  ])('refuses %j in one line without the key', (env, cause) => {
    const read = () => connectionOf(env);

    expect(read).toThrow(expect.objectContaining({ code: 'usage', message: expect.stringMatching(cause) }));
    expect(read).not.toThrow(new RegExp(`${KEY}|\n`));
  });
});

describe('modelSecrets', () => {
  it('lists each credential once, in use or not', () => {
    const env = { PRAGENT_API_KEY: 'a', PERGENT_API_KEY: 'b', GROQ_API_KEY: 'a', ANTHROPIC_AUTH_TOKEN: 'c' };

    expect(modelSecrets({ ...env, OPENAI_API_KEY: '', PRAGENT_MODEL: 'm' })).toEqual(['a', 'b', 'c']);
  });
});
