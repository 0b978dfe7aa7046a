import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { apiUrlOf, isRepoName, type HostConnection } from '@pragent/adapters/server';
import { matcherFor, messageOf, readYaml, ReviewError, type Environment } from '@pragent/domain';
import { A_REDIS_URL, configSchema, isRedisUrl, type ConfigFile } from './schema';

export type Role = 'all' | 'api' | 'worker';

export interface ForgeEntry {
  readonly id: string;
  readonly connection: Omit<HostConnection, 'retryDelayMs'>;
  readonly publishes: boolean;
  readonly allows: (repo: string) => boolean;
}

/** The file, with its paths resolved and its variables read. */
export interface Config extends Omit<ConfigFile, 'forges'> {
  readonly role: Role;
  readonly apiToken: string;
  readonly forges: readonly ForgeEntry[];
  readonly secrets: readonly string[];
}

/** The redactor ignores anything shorter, and it could be guessed. */
const SHORTEST_SECRET = 8;

export async function readConfig(path: string, role: Role, env: Environment): Promise<Config> {
  const mistake = (problem: string) => new ReviewError('usage', `${path}: ${problem}`);
  const bytes = await readFile(path).catch((error: unknown) => {
    throw mistake(`cannot be read (${messageOf(error)}); check --config`);
  });
  const file = readYaml({ name: path, text: legacyHookDecode(bytes), errorCode: 'usage' }, configSchema);

  const secrets: string[] = [];
  function secret(key: string, name: string): string {
    const value = env[name]?.trim() ?? '';
    // People paste the secret itself where its variable's name belongs.
    const shown = /^[A-Z_][A-Z\d_]*$/.test(name) ? name : 'a variable';
    if (value === '') throw mistake(`${key} names ${shown}, which is not set; set it`);
    if (value.length < SHORTEST_SECRET) {
      throw mistake(`${key} names ${shown}, which has fewer than ${SHORTEST_SECRET} characters; set a longer secret`);
    }
    secrets.push(value);
    return value;
  }
  const apiSecret = (key: string, name: string) => (role === 'worker' ? '' : secret(key, name));

  const redisUrl = file.redis_url_env === undefined ? file.redis_url : secret('redis_url_env', file.redis_url_env);
  if (redisUrl === undefined && role !== 'all') throw mistake(`--role ${role} needs a shared Redis; add redis_url`);
  if (redisUrl !== undefined) {
    if (!isRedisUrl(redisUrl)) throw mistake(`redis_url_env names a variable that does not hold ${A_REDIS_URL}`);
    secrets.push(new URL(redisUrl).password);
  }

  const forges = file.forges.map(({ id, type, url, app, repos, ...forge }): ForgeEntry => {
    const isListed = matcherFor(repos, { ignoreCase: true });
    const credentials = app
      ? { appId: app.id, privateKey: secret(`app.private_key_env of the forge ${id}`, app.private_key_env) }
      : { token: secret(`token_env of the forge ${id}`, forge.token_env ?? '') };
    const webhookSecret = apiSecret(`webhook_secret_env of the forge ${id}`, forge.webhook_secret_env);
    return {
      id,
      connection: { type, webUrl: url, apiUrl: forge.api_url ?? apiUrlOf(type, url), credentials, webhookSecret },
      publishes: forge.publish,
      allows: (repo) => isRepoName(repo) && isListed(repo),
    };
  });

  return {
    ...file,
    role,
    redis_url: redisUrl,
    data_dir: resolve(dirname(path), file.data_dir),
    org_policy: file.org_policy && resolve(dirname(path), file.org_policy),
    apiToken: apiSecret('api_token_env', file.api_token_env),
    forges,
    secrets,
  };
}
