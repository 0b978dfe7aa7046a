import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { incomplete } from './ensure-commits';
import { formatOf, unlessMissing, type PrivateDirectory } from './private-directory';
import { bytesOf, isIntact, linkPack, mergePacks, packsIn, removePack, stampOf } from './repository-cache-packs';

const MAX_PACKS = 8;
/** The pull requests whose snapshots outlive a merging of packs. */
const MAX_RECENT = 32;

/** Newest first. It is only a hint, so of two writers either may win. */
const recentUses = z.array(z.object({ headRef: z.string(), ids: z.array(z.string().refine((id) => formatOf([id]))) }));
type RecentUses = z.infer<typeof recentUses>;

export interface Loan {
  /** Commits that the packs should hold, and that probably share most files with the pull request. */
  readonly nearby: readonly string[];
  /** Keeps what was fetched since the loan, and notes these commits as used. Resolves to the bytes added. */
  shelve(ids: readonly string[], signal: AbortSignal): Promise<number>;
}

/** One repository's packs, and a list of the commits last asked for. */
export interface Shelf {
  isEmpty(): Promise<boolean>;
  lendTo(directory: PrivateDirectory, headRef: string): Promise<Loan>;
}

export function openShelf(folder: string): Shelf {
  const recentFile = join(folder, 'recent.json');
  let checked = new Set<string>();
  let isMerging = false;

  const readRecent = (): Promise<RecentUses> =>
    readFile(recentFile, 'utf8')
      .then((text) => recentUses.parse(JSON.parse(text)))
      .catch(() => []);

  /** Git would come upon a damaged file only in mid-review, so each process checks each pack once. */
  async function lendPacks({ format }: PrivateDirectory, packDir: string, packs: readonly string[]): Promise<void> {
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

  async function lendTo(directory: PrivateDirectory, headRef: string): Promise<Loan> {
    const packDir = join(directory.objectsDir, 'pack');
    const [listed, uses] = await Promise.all([packsIn(folder), readRecent(), mkdir(packDir)]);
    await lendPacks(directory, packDir, listed);
    const lent = await packsIn(packDir);

    async function shelve(ids: readonly string[], signal: AbortSignal): Promise<number> {
      const fetched = (await packsIn(packDir)).filter((pack) => !lent.includes(pack));
      const others = (await readRecent()).filter((use) => use.headRef !== headRef);
      const recent = [{ headRef, ids: [...new Set(ids)] }, ...others].slice(0, MAX_RECENT);
      await ensureFolder(folder);
      for (const pack of fetched) await linkPack(packDir, folder, pack);
      const draft = join(directory.path, 'recent.json');
      await writeFile(draft, JSON.stringify(recent));
      await rename(draft, recentFile).catch(unlessMissing);

      // If packs have gone since the loan, someone else has just merged them.
      const all = [...listed, ...fetched];
      const present = all.length > MAX_PACKS ? await packsIn(folder) : [];
      if (!isMerging && all.filter((pack) => present.includes(pack)).length > MAX_PACKS)
        await merge(directory, all, recent, signal);
      return (await Promise.all(fetched.map((pack) => bytesOf(packDir, pack)))).reduce((sum, bytes) => sum + bytes, 0);
    }

    const nearby = uses.filter((use, index) => index === 0 || use.headRef === headRef).flatMap((use) => use.ids);
    return { nearby, shelve };
  }

  return { lendTo, isEmpty: async () => (await packsIn(folder)).length === 0 };
}

async function ensureFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true }).catch(async () => {
    // Something that is no folder has taken its place.
    await rm(path, { force: true });
    await mkdir(path, { recursive: true });
  });
}
