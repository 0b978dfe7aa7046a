import { lstat, open, rename, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { duration, messageOf, plural } from '@pragent/domain';
import { afterAbort } from '../system/waiting';

const NEW_FILE_MODE = 0o644;

/** A reader sees the old file or the whole new one, which keeps the old one's permissions. */
export async function writeResultFile(path: string, content: string): Promise<void> {
  const old = await lstat(path).catch(() => undefined);
  // The rename would put a file in the place of /dev/null or /dev/stdout.
  if (old && !old.isFile()) throw new Error('it is not an ordinary file; name one, or - for stdout');

  const draft = `${path}.tmp`;
  const mode = old ? old.mode & 0o777 : NEW_FILE_MODE;
  // An exclusive open never follows a link, even one that appears after the removal.
  const file = await rm(draft, { force: true })
    .then(() => open(draft, 'wx', mode))
    .catch((cause: unknown) => {
      throw new Error(`${messageOf(cause)}; name a file in a folder that this user can write to`, { cause });
    });
  try {
    if (old) await file.chmod(mode);
    await file.writeFile(content);
    await file.sync();
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

export interface Receiver {
  readonly url: URL;
  readonly token: string;
}

export interface Patience {
  readonly requestMs: number;
  /** One for each retry. */
  readonly waitsMs: readonly number[];
  /** Once `signal` has aborted there is `totalMs` left, and one retry. */
  readonly stopping: { readonly signal: AbortSignal; readonly totalMs: number; readonly waitMs: number };
}

interface Undelivered {
  readonly problem: string;
  readonly isTransient: boolean;
}

const ALREADY_RECEIVED = 409;
const ADVICE: Readonly<Record<number, string>> = {
  401: '; check PRAGENT_RESULT_TOKEN',
  403: '; check PRAGENT_RESULT_TOKEN',
  413: '; let the receiver take a larger body, or lower --max-comment-size',
};

/** Rejects with the last problem when the receiver does not take the result. Safe to repeat. */
export async function postResult(
  receiver: Receiver,
  body: string,
  { requestMs, waitsMs, stopping }: Patience,
  warn: (message: string) => void,
): Promise<void> {
  const deadline = afterAbort(stopping.signal, stopping.totalMs);
  try {
    for (let attempt = 1, isLast = false; ; attempt++) {
      const failure = await postOnce(receiver, body, requestMs, deadline.signal);
      if (!failure) return;
      const waitMs = waitsMs[attempt - 1];
      if (!failure.isTransient || isLast || waitMs === undefined) {
        throw new Error(failure.problem + (attempt > 1 ? ` (${plural(attempt, 'attempt')})` : ''));
      }
      warn(`the result was not delivered, and will be sent again: ${failure.problem}`);
      const isCutShort = await sleep(waitMs, false, { signal: stopping.signal }).catch(() => true);
      if (isCutShort) await sleep(stopping.waitMs);
      isLast = isCutShort;
    }
  } finally {
    deadline.dispose();
  }
}

async function postOnce(
  { url, token }: Receiver,
  body: string,
  requestMs: number,
  deadline: AbortSignal,
): Promise<Undelivered | undefined> {
  const timeout = AbortSignal.timeout(requestMs);
  const request = new AbortController();
  try {
    const { status } = await fetch(url, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'user-agent': 'pragent' },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([request.signal, timeout, deadline]),
    });
    return failureOf(status);
  } catch (error) {
    if (deadline.aborted) return { problem: 'no reply came within the grace period', isTransient: false };
    if (timeout.aborted) return { problem: `no reply came in ${duration(requestMs)}`, isTransient: true };
    const { cause = error } = error as Error;
    const { code = messageOf(cause) } = cause as NodeJS.ErrnoException;
    return { problem: `the connection failed (${code})`, isTransient: true };
  } finally {
    // The status says it all, so a body that never ends is not waited for.
    request.abort();
  }
}

function failureOf(status: number): Undelivered | undefined {
  if (status < 300 || status === ALREADY_RECEIVED) return undefined;
  const advice = status < 400 ? '; redirects are not followed, so give --result-url the final address' : ADVICE[status];
  return { problem: `it answered HTTP ${status}${advice ?? ''}`, isTransient: status === 429 || status >= 500 };
}
