import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment, Harness, Snapshot } from '@pragent/domain';
import { removeOnExit } from '../../git/remove-on-exit';
import { once } from '../../git/snapshot';
import { exportSnapshot, type Export } from './export';
import { findOpencode } from './process';
import { runOpencode } from './run-opencode';
import { ownSettings } from './settings';

export interface OpencodeOptions {
  /** opencode finds its config and its sign-ins through this. */
  readonly env: Environment;
  /** As `provider/model`. It serves every run; without it, opencode's own default does. */
  readonly model?: string;
  readonly contextLimit?: number;
  /** The first of three waits, each twice the last. */
  readonly retryDelayMs: number;
}

/**
 * Runs the user's own opencode, one process a run. It never asks the meter, and its exports last until this process
 * ends, so it is not for a server. Throws a usage error when opencode is not installed.
 */
export function createOpencodeHarness({ env, model, contextLimit, retryDelayMs }: OpencodeOptions): Harness {
  const [program, own] = [findOpencode(env), ownSettings(env)];
  const root = once(async () => {
    // opencode's permissions compare real paths.
    const folder = await mkdtemp(join(await realpath(tmpdir()), 'pragent-opencode-'));
    removeOnExit(folder);
    return folder;
  });
  const newFolder = async (purpose: string) => mkdtemp(join(await root(), `${purpose}-`));

  const exports = new WeakMap<Snapshot, Promise<Export>>();
  function exportOf(snapshot: Snapshot): Promise<Export> {
    const exported = exports.get(snapshot) ?? newFolder('export').then((folder) => exportSnapshot(snapshot, folder));
    exports.set(snapshot, exported);
    return exported;
  }

  return {
    describe: () => ({ contextWindow: contextLimit, billsCacheWrites: false }),
    run: (request) => runOpencode(request, { program, own, model, retryDelayMs, newFolder, exportOf }),
  };
}
