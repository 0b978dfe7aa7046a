import { readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { firstSet } from '@pragent/domain';
import type { Environment } from './git-process';

const CERTIFICATE_PATHS = ['GIT_SSL_CAINFO', 'GIT_SSL_CAPATH', 'GIT_SSL_CERT', 'GIT_SSL_KEY'];

/** Curl reads fewer spellings than Node's proxy agent, and git must take the way that the API's requests take. */
function proxyEnv(url: string, env: Environment): Environment {
  const valueOf = (...names: string[]) => firstSet(env, ...names.flatMap((name) => [name, name.toUpperCase()]))?.value;
  const { port, protocol } = new URL(url);
  const ownPort = new RegExp(`:${port || (protocol === 'https:' ? 443 : 80)}$`);
  const exempt = valueOf('no_proxy')?.split(/[\s,]+/);
  return {
    http_proxy: valueOf('http_proxy', 'all_proxy'),
    https_proxy: valueOf('https_proxy', 'http_proxy', 'all_proxy'),
    no_proxy: exempt?.map((host) => host.replace(/^\*\./, '.').replace(ownPort, '')).join(','),
  };
}

/** Git's bundle replaces the usual authorities, where Node's adds to them, so ours holds them all. */
async function certificateEnv(env: Environment, scratchDir: string): Promise<Environment> {
  const given = CERTIFICATE_PATHS.flatMap((name) => firstSet(env, name) ?? []);
  const paths = Object.fromEntries(given.map(({ name, value }) => [name, resolve(value)]));
  const extra = firstSet(env, 'NODE_EXTRA_CA_CERTS');
  if (!extra) return paths;

  const { rootCertificates } = await import('node:tls');
  const files = [extra.value, paths.GIT_SSL_CAINFO].flatMap((path) => path ?? []);
  // Node, too, goes on without a file that it cannot read.
  const added = await Promise.all(files.map((path) => readFile(path, 'utf8').catch(() => '')));
  const bundle = join(scratchDir, 'authorities.pem');
  await writeFile(bundle, [...rootCertificates, ...added, ''].join('\n'));
  return { ...paths, GIT_SSL_CAINFO: bundle };
}

/** What git needs of the user's environment to reach `url`. */
export const networkEnv = async (url: string, env: Environment, scratchDir: string): Promise<Environment> => ({
  GIT_EXEC_PATH: env.GIT_EXEC_PATH,
  ...proxyEnv(url, env),
  ...(await certificateEnv(env, scratchDir)),
});
