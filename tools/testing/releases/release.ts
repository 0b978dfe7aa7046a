import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { GIT_ENV } from '../fake-forges/bare-repository';
import { startScriptedModel } from '../scripted-model';
import { SHORT_LIVED } from '../short-lived';

// Nothing in this folder needs Jest, so `npm run pin` drives a release just as the tests drive today's build.

export const RELEASES = 'apps/cli/e2e/released';
export const STATE_KEY = 'state-key-of-the-pinned-releases';

/** One release's folder. `accepted/` holds inputs that the release took, and `written/` what it wrote. */
export function releaseAt(folder: string) {
  const path = (name: string) => join(folder, name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const data = (name: string) => (name.endsWith('.json') ? JSON.parse(read(name)) : parse(read(name)));
  return { path, read, data };
}

/** As `[version, release]`, oldest first. */
export const releasesIn = (workspace: string) =>
  readdirSync(join(workspace, RELEASES))
    .filter((name) => /^\d+\.\d+\.\d+/.test(name))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((version) => [version, releaseAt(join(workspace, RELEASES, version))] as const);

export const git = (dir: string, args: string[], input?: string) =>
  execFileSync('git', ['-C', dir, ...args], { env: GIT_ENV, input, encoding: 'utf8' }).trim();

/** Writes the branches of `commits.yml`, whose ids are the same everywhere. */
export function importCommits(release, gitDir: string) {
  const commits = release.data('accepted/commits.yml');
  Object.assign(commits.main.files, {
    '.pragent/config.yml': release.read('accepted/config.yml'),
    '.pragent/profile.yml': release.read('accepted/profile.yml'),
    '.pragent/skills/shop.md': release.read('accepted/shop.md'),
  });
  const data = (content) => `data ${Buffer.byteLength(content)}\n${content}\n`;
  const stream = Object.entries(commits).flatMap(([branch, { from, files }]) => [
    `reset refs/heads/${branch}\ncommit refs/heads/${branch}\ncommitter Test <test@example.com> 1767225600 +0000\n`,
    data(branch),
    from ? `from refs/heads/${from}\n` : '',
    ...Object.entries(files).map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`),
  ]);
  git(gitDir, ['fast-import', '--quiet', '--force'], stream.join(''));
}

/** A checkout of `branch`, and the flags that hand it to `agent`. */
export function checkoutOf(release, scratch: string, branch = 'second-push') {
  const dir = join(mkdtempSync(join(scratch, 'checkout-')), 'shop');
  mkdirSync(dir);
  git(dir, ['init', '--quiet', '--template=']);
  importCommits(release, dir);
  git(dir, ['checkout', '--quiet', branch]);
  const [base, head] = git(dir, ['rev-parse', 'main', branch]).split('\n');
  const skill = release.path('accepted/shop.md');
  return {
    dir,
    base,
    head,
    agentArgs: ['agent', '--repo-path', dir, '--base', base, '--head', head, '--skill', skill],
  };
}

export const filesSent = (requests) =>
  requests
    .filter(({ tools }) => tools.includes('submit_review'))
    .flatMap(({ prompt }) => [...prompt.matchAll(/^FILE (\S+) \(/gm)].map(([, path]) => path));

/** Reports each of `findings.yml` whose file it is sent, and confirms every blocker. */
export function modelOf(release) {
  const findings = release.data('accepted/findings.yml');
  const usage = { input: 100_000, output: 1000 };
  return startScriptedModel((request) => {
    if (request.tools.includes('submit_verification')) {
      return { usage, calls: [{ name: 'submit_verification', args: { real: true, reason: 'It throws.' } }] };
    }
    const args = {
      findings: findings.filter(({ file }) => filesSent([request]).includes(file)),
      summary: 'Sums the cart.',
      confidence: 4,
      confidence_reason: 'The change is small.',
      checks: [{ section: 'Money', name: 'Whole cents', status: 'pass', detail: 'No floats are stored.' }],
    };
    return { usage, calls: [{ name: 'submit_review', args }] };
  });
}

/** Runs the executables of the package at `root`, with nothing of this machine's environment but its PATH. */
export function buildAt(root: string, scratch: string) {
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const folder = () => mkdtempSync(join(scratch, 'folder-'));

  function start(args: string[], { cwd = folder(), env = {}, model = undefined, name = 'pragent' } = {}) {
    const variables = { PATH: process.env.PATH, HOME: folder(), PRAGENT_STATE_KEY: STATE_KEY, ...model?.env(), ...env };
    const command = [...SHORT_LIVED, join(root, manifest.bin[name]), ...args];
    return spawn(process.execPath, command, { cwd, env: variables, stdio: ['ignore', 'pipe', 'pipe'] });
  }

  /** Resolves to stdout, and rejects on any exit code but `code`. */
  async function run(args: string[], { code = 0, ...options } = {}) {
    const child = start(args, options);
    const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (exit !== code) throw new Error(`${args.join(' ')} exited with ${exit}: ${stderr}`);
    return stdout;
  }

  const json = async (args: string[], options = {}) => JSON.parse(await run([...args, '--format=json'], options));
  return { root, manifest, folder, start, run, json };
}

/** The replay bundles in a runs folder, oldest first. */
export const bundlesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.json'))
    .sort()
    .map((path) => JSON.parse(readFileSync(join(dir, path), 'utf8')));
