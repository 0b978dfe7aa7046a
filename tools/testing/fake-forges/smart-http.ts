import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { GIT_ENV } from './bare-repository';

const CONFIG = {
  GIT_CONFIG_COUNT: '2',
  GIT_CONFIG_KEY_0: 'uploadpack.allowAnySHA1InWant',
  GIT_CONFIG_VALUE_0: 'true',
  GIT_CONFIG_KEY_1: 'uploadpack.allowFilter',
  GIT_CONFIG_VALUE_1: 'true',
};

/** Serves a fetch or a push, or resolves to `undefined` when `path` is not git's. Both forges want the token as a password. */
export async function serveGit(store, path, { method, url, headers, bytes }) {
  const [, name, service] = /^\/(.+)\.git(\/info\/refs|\/git-(?:upload|receive)-pack)$/.exec(path) ?? [];
  if (!service) return undefined;

  const basic = /^Basic (.+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  const token = store.validToken(Buffer.from(basic, 'base64').toString().split(':')[1]);
  const repo = store.visibleRepo(decodeURIComponent(name), token);
  if (!token && (!repo || headers.authorization)) return { status: 401, headers: { 'www-authenticate': 'Basic' } };
  if (!repo) return { status: 404 };
  const isPush = (service + url.search).endsWith('git-receive-pack');
  if (isPush && (!repo.mayWrite(token?.user) || token.readOnly)) return { status: 403 };

  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...GIT_ENV,
      ...CONFIG,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROJECT_ROOT: repo.dir,
      GIT_PROTOCOL: headers['git-protocol'],
      REMOTE_USER: token?.user.login,
      PATH_INFO: service,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: method,
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    },
  });
  // The backend may answer without reading; what it wrote says why.
  backend.stdin.on('error', () => {}).end(bytes);
  const output = await buffer(backend.stdout);
  if (isPush && method === 'POST') repo.afterPush();
  const end = output.indexOf('\r\n\r\n');
  const fields = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...rest } = Object.fromEntries(fields.map((field) => field.split(': ')));
  return { status: parseInt(Status), headers: rest, bytes: output.subarray(end + 4) };
}
