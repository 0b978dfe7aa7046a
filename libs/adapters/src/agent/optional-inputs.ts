import { readFile, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import {
  historyFromHandover,
  LIMITS,
  megabytes,
  messageOf,
  readCarried,
  readPrevious,
  readRejections,
  showPath,
  type History,
} from '@pragent/domain';
import type { Outside } from './outside-checkout';

export interface OptionalPaths {
  readonly previous?: string;
  readonly carried?: string;
  readonly dismissals?: string;
  readonly changeDescription?: string;
}

export interface InputLog {
  readonly info: (message: string) => void;
  readonly warn: (message: string) => void;
}

async function readText(path: string): Promise<string> {
  const stats = await stat(path);
  // A pipe that nobody writes to would be waited on for ever.
  if (!stats.isFile()) throw new Error('it is not an ordinary file');
  if (stats.size > LIMITS.fileBytes) throw new Error(`it is over the limit of ${megabytes(LIMITS.fileBytes)}`);
  return legacyHookDecode(await readFile(path));
}

/** A file that cannot be used is a warning. One inside the checkout is a usage error. */
export async function readOptionalInputs(
  paths: OptionalPaths,
  outside: Outside,
  log: InputLog,
): Promise<{ history: History; description: string | undefined }> {
  async function read<Value>(flag: string, path: string | undefined, parse: (text: string) => Value) {
    if (path === undefined) return undefined;
    await outside.check(flag, path);
    try {
      return parse(await readText(path));
    } catch (error) {
      log.warn(`${flag} ${showPath(path)} cannot be used (${messageOf(error)}); the review goes on without it`);
      return undefined;
    }
  }

  const previous = await read('--previous', paths.previous, readPrevious);
  const carried = await read('--carried', paths.carried, readCarried);
  const rejections = await read('--dismissals', paths.dismissals, readRejections);
  const description = await read('--change-description', paths.changeDescription, (text) => text);

  for (const [name, bySkill] of Object.entries({ 'previous findings': previous, carried, dismissals: rejections })) {
    const counts = [...(bySkill ?? [])].map(([skill, { length }]) => `${skill}=${length}`);
    if (counts.length > 0) log.info(`${name}: ${counts.join(' ')}`);
  }
  if (description !== undefined) log.info(`change description: ${Buffer.byteLength(description)} bytes`);
  return { history: historyFromHandover({ previous, carried, rejections }), description };
}
