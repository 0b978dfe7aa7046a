import { lstat, open, rename, rm } from 'node:fs/promises';
import { messageOf } from '@pragent/domain';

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
