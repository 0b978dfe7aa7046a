import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { provideProgram } from './programs.mjs';

/** Each would reach for the internet. */
const DISABLED = ['AUTOUPDATE', 'MODELS_FETCH', 'SHARE', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'];

/**
 * Makes `home` that of someone whose opencode is signed in to the chat-completions endpoint at `url`, and gives the
 * whole environment to run it in. `config` is added to that person's own.
 */
export async function signedInOpencode(home, url, config = {}) {
  const programs = await Promise.all(['opencode', 'rg'].map(provideProgram));
  const write = (path, content) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), JSON.stringify(content));
  };
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1` },
    models: { usual: {}, other: {} },
  };
  write('.config/opencode/opencode.json', {
    provider: { loopback: provider },
    enabled_providers: ['loopback'],
    model: 'loopback/usual',
    ...config,
  });
  write('.local/share/opencode/auth.json', { loopback: { type: 'api', key: 'signed-in-key' } });
  return {
    HOME: home,
    PATH: [...programs.map(dirname), process.env.PATH].join(delimiter),
    ...Object.fromEntries(DISABLED.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    npm_config_offline: 'true',
  };
}
