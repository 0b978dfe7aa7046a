import { access, constants } from 'node:fs/promises';
import { dirname } from 'node:path';
import { postResult, writeResultFile, type Patience, type Receiver } from '@pragent/adapters';
import { outsideOf } from '@pragent/application';
import {
  aDuration,
  readVariable,
  ReviewError,
  showPath,
  usageError,
  type Disk,
  type Environment,
} from '@pragent/domain';
import type { AgentFlags, AgentHost } from './request';

const REQUEST_MS = 30_000;
const FIRST_WAIT_MS = 2000;
/** With the time that a review gets to wind down, this fits the 30 seconds that Kubernetes allows after SIGTERM. */
const STOPPING = { totalMs: 20_000, waitMs: 1000 };

export interface ResultTarget {
  /** For the log. */
  readonly name: string;
  /** Why sending is bound to fail, if that is known beforehand. */
  readonly obstacle?: string;
  readonly send: (json: string) => Promise<void>;
}

/** The targets that can be used, and what is wrong with any other. */
export async function readTargets(
  { result, resultUrl, repoPath }: AgentFlags,
  host: AgentHost,
): Promise<{ targets: ResultTarget[]; mistake?: ReviewError }> {
  const targets: ResultTarget[] = [];
  let mistake: ReviewError | undefined;
  async function add(
    given: string | undefined,
    read: (given: string) => ResultTarget | Promise<ResultTarget>,
  ): Promise<void> {
    try {
      if (given !== undefined) targets.push(await read(given));
    } catch (error) {
      if (!(error instanceof ReviewError)) throw error;
      mistake ??= error;
    }
  }
  await add(result, (path) => (path === '-' ? stdoutTarget(host) : fileTarget(path, repoPath, host.ports.disk)));
  await add(resultUrl, (address) => urlTarget(address, host));
  if (targets.length === 0)
    mistake ??= usageError('the result has nowhere to go; pass --result FILE, --result - or --result-url');
  return { targets, mistake };
}

const stdoutTarget = ({ stdout }: AgentHost): ResultTarget => ({
  name: 'stdout',
  send: (json) => new Promise((resolve, reject) => stdout.write(json, (error) => (error ? reject(error) : resolve()))),
});

async function fileTarget(path: string, checkout: string | undefined, disk: Disk): Promise<ResultTarget> {
  if (path.startsWith('--')) throw usageError('--result is followed by another flag; give it a file, or - for stdout');
  if (checkout !== undefined) await outsideOf(checkout, disk).check('--result', path);
  const obstacle = await access(dirname(path), constants.W_OK).then(
    () => undefined,
    () => `${showPath(path)} cannot be written; name a file in a folder that this user can write to`,
  );
  return { name: showPath(path), obstacle, send: (json) => writeResultFile(path, json) };
}

function urlTarget(address: string, { env, signal, log }: AgentHost): ResultTarget {
  const receiver = receiverAt(address, env);
  // The rest of the address may be a secret.
  return { name: receiver.url.origin, send: (json) => postResult(receiver, json, patienceOf(env, signal), log.warn) };
}

function receiverAt(address: string, env: Environment): Receiver {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw usageError('--result-url is not an http or https URL; write it like https://reviews.example.com/runs/7');
  }
  if (url.username || url.password)
    throw usageError('--result-url has a login; remove it, and set PRAGENT_RESULT_TOKEN');
  const token = readVariable(env, 'RESULT_TOKEN');
  if (!token) throw usageError('--result-url needs a bearer token; set PRAGENT_RESULT_TOKEN or PERGENT_RESULT_TOKEN');
  if (/[^ -~]/.test(token.value)) {
    throw usageError(`${token.name} holds a line break or another character that no header can carry; copy it again`);
  }
  return { url, token: token.value };
}

function patienceOf(env: Environment, signal: AbortSignal): Patience {
  // A wrong value is a usage error, which still has to be delivered.
  const firstMs = aDuration.parse(readVariable(env, 'RETRY_DELAY')?.value ?? '') ?? FIRST_WAIT_MS;
  return {
    requestMs: REQUEST_MS,
    waitsMs: [firstMs, firstMs * 2, firstMs * 4],
    stopping: { signal, totalMs: STOPPING.totalMs, waitMs: Math.min(STOPPING.waitMs, firstMs) },
  };
}
