import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort, startGuarded } from './processes.mjs';
import { isRoot, provideProgram, reachableTmp } from './programs.mjs';

const USERS = ['bot', 'author', 'maintainer', 'stranger'];
const READY_WITHIN_MS = 90_000;

/** Each hook starts the whole program. Only fixtures push, so we leave out the two that guard branches. */
const HOOKS = ['post-receive', 'proc-receive'];

/** For the server's own pushes the program would start only to end at once. */
const hookScript = (program, config, hook) => `#!/bin/sh
[ "$GITEA_INTERNAL_PUSH" = true ] && exec cat >/dev/null
exec '${program}' hook --config='${config}' ${hook}
`;

const configFor = (port, hooks, hasActions) => `
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$50
[git.config]
core.hooksPath = ${hooks}
core.fsync = none
maintenance.auto = false
receive.autogc = false
fetch.writeCommitGraph = false
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = ${hasActions}
[log]
LEVEL = Error
`;

/**
 * A throwaway Gitea on a loopback port. Its `facts` are `url`, the `password` of all users, and `users` by name.
 * With Actions, each write makes it start more git processes.
 */
export async function startGitea({ hasActions = false } = {}) {
  const program = await provideProgram('gitea');
  // Another process can take the port between our choosing it and Gitea's binding it.
  for (let attempt = 1; ; attempt++) {
    try {
      return await startOn(await freePort(), program, hasActions);
    } catch (error) {
      if (attempt === 3 || !error.message.includes('address already in use')) throw error;
    }
  }
}

async function startOn(port, program, hasActions) {
  const options = prepareFolder(port, program, hasActions);
  const place = ['--work-path', options.cwd, '--config', join(options.cwd, 'app.ini')];
  const run = (...args) => promisify(execFile)(program, [...place, ...args], options);
  const [url, password] = [`http://127.0.0.1:${port}`, randomUUID()];
  let server;
  try {
    await run('migrate');
    const admin = ['--username', 'operator', '--email', 'operator@example.invalid', '--password', password];
    await run('admin', 'user', 'create', '--admin', '--must-change-password=false', ...admin);
    server = startGuarded(program, [...place, 'web'], options);
    await untilReady(url, server);
    return { facts: { url, password, users: await createUsers(url, password) }, stop: server.stop };
  } catch (error) {
    await server?.stop();
    rmSync(options.cwd, { recursive: true, force: true });
    throw error;
  }
}

/** Gitea refuses to run as root. It gets none of our proxy settings, tokens or git configuration. */
function prepareFolder(port, program, hasActions) {
  const cwd = mkdtempSync(join(reachableTmp, 'pragent-gitea-'));
  const config = join(cwd, 'app.ini');
  writeFileSync(config, configFor(port, cwd, hasActions));
  for (const hook of HOOKS) writeFileSync(join(cwd, hook), hookScript(program, config, hook), { mode: 0o755 });
  const user = isRoot ? 'nobody' : userInfo().username;
  // Each push starts the program again for its hooks, and collecting garbage is a quarter of that start.
  // With more threads, Go spends its time looking for work.
  const runtime = { GOGC: '800', GOMAXPROCS: '1' };
  // The git that comes with it is slower to start than the system's.
  const env = { HOME: cwd, USER: user, ...runtime, PATH: [process.env.PATH, dirname(program)].join(delimiter) };
  if (!isRoot) return { cwd, env };

  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, user], { encoding: 'utf8' })));
  for (const path of [cwd, config]) chownSync(path, uid, gid);
  return { cwd, env, uid, gid };
}

async function untilReady(url, server) {
  const deadline = Date.now() + READY_WITHIN_MS;
  // Gitea can stay up after it has failed to bind.
  while (Date.now() < deadline && !server.hasExited() && !server.log().includes('address already in use')) {
    const reply = await fetch(`${url}/api/v1/version`, { signal: AbortSignal.timeout(2000) }).catch(() => undefined);
    if (reply?.ok) return;
    await sleep(100);
  }
  throw new Error(`Gitea did not start:\n${server.log()}`);
}

async function createUsers(url, password) {
  // Tokens can be made only with a password.
  async function post(path, body) {
    const reply = await fetch(`${url}/api/v1${path}`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`operator:${password}`)}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(`POST ${path} gave ${reply.status}: ${await reply.text()}`);
    return reply.json();
  }
  const tokenOf = async (login) => (await post(`/users/${login}/tokens`, { name: 'tests', scopes: ['all'] })).sha1;

  const users = { operator: { id: '1', login: 'operator', token: await tokenOf('operator') } };
  for (const login of USERS) {
    const user = { username: login, email: `${login}@example.invalid`, password, must_change_password: false };
    const { id } = await post('/admin/users', user);
    users[login] = { id: String(id), login, token: await tokenOf(login) };
  }
  return users;
}
