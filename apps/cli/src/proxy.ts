import { firstSet, usageError } from '@pragent/domain';

const DEFAULT_PORTS: Partial<Record<string, number>> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

/** Sends every `fetch` of the process through the proxy that `env` names, if any. A malformed one is a `ReviewError`. */
export async function useProxy(env: NodeJS.ProcessEnv): Promise<void> {
  const read = (name: string) => firstSet(env, name, name.toUpperCase());
  const [http, https = http] = [read('http_proxy'), read('https_proxy')].map((set) => set && proxyUrl(set));
  if (!https) return;

  // Git, the AWS SDK and opencode read the variables themselves, and each would guess another scheme or port.
  env.https_proxy = env.HTTPS_PROXY = https;
  if (http) env.http_proxy = env.HTTP_PROXY = http;

  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  // Undici's socks5 already leaves names to the proxy.
  const [httpProxy, httpsProxy] = [http ?? '', https].map((url) => url.replace(/^socks5h:/, 'socks5:'));
  const noProxy = read('no_proxy')?.value ?? '';
  // Plain HTTP is forwarded, since many proxies allow a tunnel only to port 443.
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false }));
}

/** With its scheme and port spelled out. The error never quotes the value, which may hold a password. */
function proxyUrl({ name, value }: { name: string; value: string }): string {
  const url = URL.parse(value.includes('://') ? value : `http://${value}`);
  const defaultPort = url && DEFAULT_PORTS[url.protocol];
  // An unescaped `/`, `?` or `#` in a password would turn the user's name into the host.
  if (!url?.hostname || !defaultPort || /[^/]/.test(url.pathname + url.search + url.hash) || !isEscaped(url)) {
    const fix = 'use http://HOST:PORT, with any USER:PASSWORD@ before the host percent-encoded';
    throw usageError(`${name} is not the address of a proxy; ${fix}`);
  }
  const login = url.username && `${url.username}:${url.password}@`;
  return `${url.protocol}//${login}${url.hostname}:${url.port || defaultPort}`;
}

function isEscaped({ username, password }: URL): boolean {
  try {
    decodeURIComponent(`${username}:${password}`);
    return true;
  } catch {
    return false;
  }
}
