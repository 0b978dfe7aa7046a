import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** A lease shows that its holder lives by the date of its folder. A process id means nothing in another container. */
export const HEARTBEAT_MS = 60_000;
const ABANDONED_AFTER_MS = 10 * HEARTBEAT_MS;
/** How long it may take to notice what other processes have added. */
const MEASURE_EVERY_MS = 60_000;

interface Folders {
  readonly shelves: string;
  readonly leases: string;
}

export const leaseName = (shelf: string, id: string): string => `${shelf}.${id}.git`;
const shelfOf = (lease: string) => lease.split('.')[0];

/** Another process may delete anything at any moment. */
export const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
const factsOf = (path: string) => lstat(path).catch(() => undefined);
const discard = (path: string) => rm(path, { recursive: true, force: true }).catch(() => undefined);

/** Deletes the leases of dead processes, and returns the shelves that the others hold. */
async function sweepLeases(folder: string): Promise<Set<string | undefined>> {
  const held = new Set<string | undefined>();
  for (const name of await namesIn(folder)) {
    const facts = await factsOf(join(folder, name));
    if (facts && Date.now() - facts.mtimeMs < ABANDONED_AFTER_MS) held.add(shelfOf(name));
    else await discard(join(folder, name));
  }
  return held;
}

async function measure(folder: string, name: string) {
  const path = join(folder, name);
  const files = await Promise.all((await namesIn(path)).map((file) => factsOf(join(path, file))));
  // Each lease replaces a file on its shelf, which dates the folder.
  const usedAt = (await factsOf(path))?.mtimeMs ?? 0;
  return { name, path, usedAt, bytes: files.reduce((sum, file) => sum + (file?.size ?? 0), 0) };
}

/** Resolves to the bytes that remain. */
async function evict(folders: Folders, maxBytes: number): Promise<number> {
  const shelves = await Promise.all((await namesIn(folders.shelves)).map((name) => measure(folders.shelves, name)));
  const held = await sweepLeases(folders.leases);
  let total = shelves.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { name, path, bytes } of shelves.sort((a, b) => a.usedAt - b.usedAt)) {
    if (total <= maxBytes) break;
    if (held.has(name)) continue;
    await discard(path);
    total -= bytes;
  }
  return total;
}

/** Measuring reads every shelf, so between measurements it counts what this process adds. */
export function sizeKeeper(folders: Folders, maxBytes: number) {
  let [measured, added, measuredAt] = [0, 0, 0];
  let latest = Promise.resolve();

  async function trimIfDue(): Promise<void> {
    if (measured + added <= maxBytes && Date.now() - measuredAt < MEASURE_EVERY_MS) return;
    added = 0;
    measured = await evict(folders, maxBytes);
    measuredAt = Date.now();
  }

  return {
    grewBy: (bytes: number): void => void (added += bytes),
    /** Never rejects. */
    trim: (): Promise<void> => (latest = latest.then(trimIfDue)),
  };
}
