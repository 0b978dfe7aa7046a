import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { afterEach } from '@jest/globals';
import { startScriptedModel } from './scripted-model';
import { SHORT_LIVED } from './short-lived';
import { tempDir } from './temp-dir';

export const WORKSPACE = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const EXECUTABLE = process.env.PRAGENT_TEST_EXECUTABLE ?? `${WORKSPACE}/dist/pragent.js`;

/** Starts the built program with nothing of this machine's environment but its PATH. */
export function startPragent(args, { cwd = tempDir(), env = {}, executable = EXECUTABLE } = {}) {
  const child = spawn(process.execPath, [...SHORT_LIVED, executable, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: tempDir(), PRAGENT_RETRY_DELAY: '1ms', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const done = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([stdout, stderr, [code]]) => ({ stdout, stderr, code }),
  );
  return { child, done };
}

export const pragent = (args, options) => startPragent(args, options).done;

const models = [];
afterEach(() => Promise.all(models.splice(0).map((model) => model.close())));

/** A scripted model that lasts until the test ends. */
export async function modelThat(script) {
  models.push(await startScriptedModel(script));
  return models.at(-1);
}

/** Reviews `repo` with a scripted model, and gives the JSON result beside all that was sent and printed. */
export async function reviewWith(repo, script, { args = [], env = {}, protocol, start = pragent } = {}) {
  const model = await modelThat(script);
  const run = await start(['review', '--format=json', ...args], {
    cwd: repo.dir,
    env: { ...model.env(protocol), ...env },
  });
  if (run.stdout === '') throw new Error(`pragent exited with ${run.code}: ${run.stderr}`);
  const result = JSON.parse(run.stdout);
  return { ...run, result, skill: result.skills[0], requests: model.requests };
}

/** With `code-review` and `rules`, however small or large the change. */
export const reviewLite = (repo, script, { args = [], ...options } = {}) =>
  reviewWith(repo, script, { ...options, args: ['--tier=lite', ...args] });
