import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { link, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { namesIn, unlessMissing } from '../system/files';
import { formatOf, type ObjectFormat, type PrivateDirectory } from './private-directory';
import { incomplete } from './pull-request';

const MAX_PACKS = 8;
/** The pull requests whose snapshots outlive a merging of packs. */
const MAX_RECENT = 32;

/** Newest first. It is only a hint, so of two writers either may win. */
const recentUses = z.array(z.object({ headRef: z.string(), ids: z.array(z.string().refine((id) => formatOf([id]))) }));
type RecentUses = z.infer<typeof recentUses>;

interface LinkedPacks {
  /** Commits that the packs should hold, and that probably share most files with the pull request. */
  readonly nearby: readonly string[];
  /** Keeps what was fetched since the linking, and notes these commits as used. Resolves to the bytes added. */
  keep(ids: readonly string[], signal: AbortSignal): Promise<number>;
}

/** One repository's packs, and a list of the commits last asked for. */
export interface PackStore {
  isEmpty(): Promise<boolean>;
  linkInto(directory: PrivateDirectory, headRef: string): Promise<LinkedPacks>;
}

export function openPackStore(folder: string): PackStore {
  const recentFile = join(folder, 'recent.json');
  let checked = new Set<string>();
  let isMerging = false;

  const readRecent = (): Promise<RecentUses> =>
    readFile(recentFile, 'utf8')
      .then((text) => recentUses.parse(JSON.parse(text)))
      .catch(() => []);

  /** Git would come upon a damaged file only in mid-review, so each process checks each pack once. */
  async function linkPacks({ format }: PrivateDirectory, packDir: string, packs: readonly string[]): Promise<void> {
    const stamps = await Promise.all(
      packs.map(async (pack) => {
        if (await linkPack(folder, packDir, pack)) {
          const stamp = await stampOf(packDir, pack);
          if (checked.has(stamp) || (await isIntact(packDir, pack, format))) return [stamp];
          await removePack(folder, pack);
        }
        await removePack(packDir, pack);
        return [];
      }),
    );
    checked = new Set(stamps.flat());
  }

  async function merge(
    directory: PrivateDirectory,
    listed: readonly string[],
    recent: RecentUses,
    signal: AbortSignal,
  ) {
    isMerging = true;
    try {
      const ids = [...new Set(recent.flatMap((use) => use.ids))];
      const lacking = await incomplete(directory, ids, signal);
      const packDir = join(directory.objectsDir, 'pack');
      const kept = await mergePacks(
        directory,
        ids.filter((id) => !lacking.includes(id)),
        signal,
      );
      for (const pack of kept) await linkPack(packDir, folder, pack);
      await Promise.all(listed.filter((pack) => !kept.includes(pack)).map((pack) => removePack(folder, pack)));
    } finally {
      isMerging = false;
    }
  }

  async function linkInto(directory: PrivateDirectory, headRef: string): Promise<LinkedPacks> {
    const packDir = join(directory.objectsDir, 'pack');
    const [listed, uses] = await Promise.all([packsIn(folder), readRecent(), mkdir(packDir)]);
    await linkPacks(directory, packDir, listed);
    const linked = await packsIn(packDir);

    async function keep(ids: readonly string[], signal: AbortSignal): Promise<number> {
      const fetched = (await packsIn(packDir)).filter((pack) => !linked.includes(pack));
      const others = (await readRecent()).filter((use) => use.headRef !== headRef);
      const recent = [{ headRef, ids: [...new Set(ids)] }, ...others].slice(0, MAX_RECENT);
      await ensureFolder(folder);
      for (const pack of fetched) await linkPack(packDir, folder, pack);
      const draft = join(directory.path, 'recent.json');
      await writeFile(draft, JSON.stringify(recent));
      await rename(draft, recentFile).catch(unlessMissing);

      // If packs have gone since the linking, someone else has just merged them.
      const all = [...listed, ...fetched];
      const present = all.length > MAX_PACKS ? await packsIn(folder) : [];
      if (!isMerging && all.filter((pack) => present.includes(pack)).length > MAX_PACKS)
        await merge(directory, all, recent, signal);
      return (await Promise.all(fetched.map((pack) => bytesOf(packDir, pack)))).reduce((sum, bytes) => sum + bytes, 0);
    }

    const nearby = uses.filter((use, index) => index === 0 || use.headRef === headRef).flatMap((use) => use.ids);
    return { nearby, keep };
  }

  return { linkInto, isEmpty: async () => (await packsIn(folder)).length === 0 };
}

async function ensureFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true }).catch(async () => {
    // Something that is no folder has taken its place.
    await rm(path, { force: true });
    await mkdir(path, { recursive: true });
  });
}

/** A pack is named without its ending, and is two files. */
const filesOf = (pack: string) => [`${pack}.pack`, `${pack}.idx`];

/** Also those that a crash has left with one file. */
async function packsIn(folder: string): Promise<string[]> {
  const packs = (await namesIn(folder)).flatMap((name) => /^(pack-[\da-f]+)\.(?:pack|idx)$/.exec(name)?.[1] ?? []);
  return [...new Set(packs)];
}

/** Resolves to false if a file or a folder has gone meanwhile. */
async function linkPack(from: string, to: string, pack: string): Promise<boolean> {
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

async function removePack(folder: string, pack: string): Promise<void> {
  await Promise.all(filesOf(pack).map((file) => rm(join(folder, file), { force: true })));
}

const factsOf = (folder: string, pack: string) => Promise.all(filesOf(pack).map((file) => stat(join(folder, file))));

const bytesOf = async (folder: string, pack: string): Promise<number> =>
  (await factsOf(folder, pack)).reduce((sum, { size }) => sum + size, 0);

/** Changes when either file is written to. */
const stampOf = async (folder: string, pack: string): Promise<string> =>
  [pack, ...(await factsOf(folder, pack)).flatMap(({ size, mtimeMs }) => [size, mtimeMs])].join(' ');

/** Both files end with a hash of all that comes before. */
async function isIntact(folder: string, pack: string, format: ObjectFormat): Promise<boolean> {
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
async function mergePacks(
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
