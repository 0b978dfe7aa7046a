import { readdir, readFile, readlink, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { FileError, fileNotText, fileTooLarge, LIMITS, missingFile, type LinkedFiles } from '@pragent/domain';

const unreadable =
  (path: string) =>
  (error: unknown): never => {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    throw code === 'ENOENT' ? missingFile(path) : new FileError(path, `cannot be read (${code}); check it`);
  };

export const diskFiles: LinkedFiles = {
  linkTarget: (path) => readlink(path).catch(() => undefined),
  kindOf: (path) =>
    stat(path).then(
      (stats) => (stats.isDirectory() ? 'folder' : 'file'),
      () => undefined,
    ),
  list: async (folder) => (await readdir(folder).catch(unreadable(folder))).sort(),
  async read(path) {
    const stats = await stat(path).catch(unreadable(path));
    if (!stats.isFile()) throw fileNotText(path);
    if (stats.size > LIMITS.ruleFileBytes) throw fileTooLarge(path);
    return legacyHookDecode(await readFile(path).catch(unreadable(path)));
  },
};
