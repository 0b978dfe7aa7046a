import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { link, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { ObjectFormat, PrivateDirectory } from './private-directory';
import { namesIn } from './repository-cache-size';

/** A pack is named without its ending, and is two files. */
const filesOf = (pack: string) => [`${pack}.pack`, `${pack}.idx`];

/** Also those that a crash has left with one file. */
export async function packsIn(folder: string): Promise<string[]> {
  const packs = (await namesIn(folder)).flatMap((name) => /^(pack-[\da-f]+)\.(?:pack|idx)$/.exec(name)?.[1] ?? []);
  return [...new Set(packs)];
}

/** Resolves to false if a file or a folder has gone meanwhile. */
export async function linkPack(from: string, to: string, pack: string): Promise<boolean> {
  for (const file of filesOf(pack)) {
    try {
      await link(join(from, file), join(to, file));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT') return false;
      // The name is a hash of the content, so one that exists is the same pack.
      if (code !== 'EEXIST') throw error;
    }
  }
  return true;
}

export async function removePack(folder: string, pack: string): Promise<void> {
  await Promise.all(filesOf(pack).map((file) => rm(join(folder, file), { force: true })));
}

const factsOf = (folder: string, pack: string) => Promise.all(filesOf(pack).map((file) => stat(join(folder, file))));

export const bytesOf = async (folder: string, pack: string): Promise<number> =>
  (await factsOf(folder, pack)).reduce((sum, { size }) => sum + size, 0);

/** Changes when either file is written to. */
export const stampOf = async (folder: string, pack: string): Promise<string> =>
  [pack, ...(await factsOf(folder, pack)).flatMap(({ size, mtimeMs }) => [size, mtimeMs])].join(' ');

/** Both files end with a hash of all that comes before. */
export async function isIntact(folder: string, pack: string, format: ObjectFormat): Promise<boolean> {
  for (const path of filesOf(pack).map((file) => join(folder, file))) {
    const start = (await stat(path)).size - (format === 'sha1' ? 20 : 32);
    if (start <= 0) return false;
    const hash = createHash(format);
    for await (const chunk of createReadStream(path, { end: start - 1 })) hash.update(chunk as Buffer);
    if (!hash.digest().equals(await buffer(createReadStream(path, { start })))) return false;
  }
  return true;
}

/** Resolves to one or two packs of `directory` that hold these snapshots. */
export async function mergePacks(
  { git, objectsDir }: PrivateDirectory,
  ids: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const folder = join(objectsDir, 'pack');
  const packs = await Promise.all(
    (await packsIn(folder)).map(async (name) => ({ name, bytes: await bytesOf(folder, name) })),
  );
  const total = packs.reduce((sum, { bytes }) => sum + bytes, 0);
  // Copying the first fetch each time would cost far more than the little that has gone stale in it.
  const kept = packs.filter(({ bytes }) => bytes > total / 2).map(({ name }) => name);
  const args = [
    'pack-objects',
    '--revs',
    '--quiet',
    '--delta-base-offset',
    '--non-empty',
    ...kept.map((name) => `--keep-pack=${name}.pack`),
  ];
  const input = ids.map((id) => `--shallow ${id}\n${id}\n`).join('');
  const hash = await git.text([...args, join(folder, 'pack')], { input, signal });
  return hash ? [...kept, `pack-${hash}`] : kept;
}
