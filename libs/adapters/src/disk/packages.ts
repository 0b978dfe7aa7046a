import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Packages } from '@pragent/application';
import type { Environment } from '@pragent/domain';

export const installedPackages = (env: Environment): Packages => ({
  searchPath: (folder) => [
    ...(folder === undefined ? [] : moduleFolders(folder)),
    ...moduleFolders(dirname(fileURLToPath(import.meta.url))),
    ...(env.NODE_PATH ?? '').split(delimiter).filter((each) => each !== ''),
  ],
  locate,
  load: (path) => import(pathToFileURL(path).href) as Promise<{ default?: unknown }>,
});

function moduleFolders(folder: string): string[] {
  const parent = dirname(folder);
  return [join(folder, 'node_modules'), ...(parent === folder ? [] : moduleFolders(parent))];
}

function locate(name: string, folder: string): string | undefined {
  const isPath = name.startsWith('.') || isAbsolute(name);
  for (const from of [join(folder, 'policy'), ...(isPath ? [] : [import.meta.url])]) {
    try {
      return createRequire(from).resolve(name);
    } catch {
      continue;
    }
  }
  return undefined;
}
