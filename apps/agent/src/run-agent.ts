import { once } from 'node:events';
import { afterAbort } from '@pragent/adapters';
import { runReview } from '@pragent/application';
import {
  errorResult,
  messageOf,
  ReviewError,
  toResult,
  type CommentOptions,
  type Policy,
  type ReviewResult,
} from '@pragent/domain';
import { commentLimit, isCommitId, requestOf, type AgentHost, type CommandLine } from './request';
import { readTargets, type ResultTarget } from './targets';

/** After a signal, the time to read the diff, so that the result can name each file that went unreviewed. */
const WIND_DOWN_MS = 5000;

/** Reviews, delivers the result, and gives the name of the exit code. */
export async function runAgent(
  { flags, mistake }: CommandLine,
  host: AgentHost,
): Promise<'done' | 'usage' | 'noReview' | 'notDelivered'> {
  const { targets, mistake: wrongTarget } = await readTargets(flags, host);
  const obstacle = targets.length === 1 ? targets[0]?.obstacle : undefined;
  if (obstacle !== undefined) {
    host.log.error(`nothing was reviewed, since ${obstacle}`);
    return 'notDelivered';
  }

  const { result, recorded } = await produceResult({ flags, mistake: mistake ?? wrongTarget }, host);
  if (result.status === 'error') host.log.error(`${result.error.code}: ${result.error.message}`);
  else host.log.info(`Verdict: ${result.verdict}`);

  const json = `${JSON.stringify(result)}\n`;
  const delivered = await Promise.all(targets.map((target) => deliver(json, target, host)));
  await recorded;
  if (delivered.includes(false)) return 'notDelivered';
  if (result.status === 'completed') return 'done';
  return result.error.code === 'usage' ? 'usage' : 'noReview';
}

async function deliver(json: string, { name, send }: ResultTarget, { log }: AgentHost): Promise<boolean> {
  try {
    await send(json);
    log.info(`The result was delivered to ${name}`);
    return true;
  } catch (error) {
    log.error(`the result could not be delivered to ${name}: ${messageOf(error)}`);
    return false;
  }
}

interface Produced {
  readonly result: ReviewResult;
  /** Settles when the review has been recorded. A slow sink must not hold up the delivery. */
  readonly recorded?: Promise<unknown>;
}

/** Never rejects: whatever goes wrong is an error result. */
async function produceResult({ flags, mistake }: CommandLine, host: AgentHost): Promise<Produced> {
  const { env, log, signal } = host;
  const overdue = afterAbort(signal, WIND_DOWN_MS);
  // An error's comment follows as much of the settings as had been read by then.
  let style: Pick<CommentOptions, 'limit' | 'commentId'> = {};

  async function review(): Promise<Produced> {
    style = { limit: commentLimit(flags, env) };
    if (mistake) throw mistake;
    const request = requestOf(flags, env);
    const runtime = host.newRuntime();
    const onPolicy = ({ comment }: Policy) => void (style = { ...style, commentId: comment.id });
    const source = { ...request, onPolicy, signal: overdue.signal, log: log.info };
    return new Promise((resolve, reject) => {
      const recorded: Promise<unknown> = runReview(source, runtime, ({ review, comment }) =>
        resolve({ result: toResult(review, comment()), recorded }),
      ).catch(reject);
    });
  }

  async function giveUp(): Promise<never> {
    await once(overdue.signal, 'abort');
    throw overdue.signal.reason;
  }

  try {
    return await Promise.race([review(), giveUp()]);
  } catch (error) {
    const [base = '', head = ''] = [flags.base, flags.head].map((id) => (isCommitId(id) ? id : ''));
    const facts = { ...style, version: host.version, base, head };
    return { result: errorResult(explain(error, signal), facts, host.redactor) };
  } finally {
    overdue.dispose();
  }
}

function explain(error: unknown, signal: AbortSignal): ReviewError {
  // A signal to the whole process group ends git too, which is no fault of the checkout.
  if (error instanceof ReviewError && (!signal.aborted || error.code === 'usage')) return error;
  const message = signal.aborted
    ? `cancelled by ${String(signal.reason)} before anything was reviewed; run the review again`
    : `internal error, please report it: ${messageOf(error)}`;
  return new ReviewError('internal', message);
}
