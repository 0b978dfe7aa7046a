import { once } from 'node:events';
import { afterAbort } from '@pragent/adapters';
import { runReview } from '@pragent/application';
import {
  errorResult,
  messageOf,
  readVariable,
  ReviewError,
  toResult,
  type CommentOptions,
  type Policy,
  type ReviewResult,
} from '@pragent/domain';
import type { CommandLine } from './flags';
import type { AgentHost } from './host';
import { commentLimit, isCommitId, requestOf } from './request';

/** After a signal, the time to read the diff, so that the result can name each file that went unreviewed. */
const WIND_DOWN_MS = 5000;

export interface Produced {
  readonly result: ReviewResult;
  /** Settles when the review has been recorded. A slow sink must not hold up the delivery. */
  readonly recorded?: Promise<unknown>;
}

/** Never rejects: whatever goes wrong is an error result. */
export async function produceResult({ flags, mistake }: CommandLine, host: AgentHost): Promise<Produced> {
  const { env, log, signal } = host;
  const overdue = afterAbort(signal, WIND_DOWN_MS);
  // An error's comment follows as much of the settings as had been read by then.
  let style: Pick<CommentOptions, 'limit' | 'commentId'> = {};

  async function review(): Promise<Produced> {
    style = { limit: commentLimit(flags, env) };
    if (mistake) throw mistake;
    const request = requestOf(flags, env);
    const runtime = host.runtimeFor(flags);
    if (flags.maxTokens !== undefined || readVariable(env, 'MAX_TOKENS')) {
      log.warn("--max-tokens and its variable are ignored. To give the model's window, use --context-limit.");
    }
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
