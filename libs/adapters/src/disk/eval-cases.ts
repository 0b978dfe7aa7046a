import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { megabytes, readAacrCases, readWrittenCase, showPath, usageError, type EvalCase } from '@pragent/domain';

const STARTER = 'starter';
const MAX_FILE_BYTES = 10 * 1024 * 1024;
const YAML = /\.ya?ml$/i;

const refusal = (path: string, problem: string) => usageError(`${showPath(path)} ${problem}`);

const unreadable =
  (path: string) =>
  (error: unknown): never => {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    const fix = `give a case file, a folder of them, or ${STARTER}`;
    throw refusal(path, code === 'ENOENT' ? `does not exist; ${fix}` : `cannot be read (${code}); check it`);
  };

/** The build copies examples/eval there, beside the folder of chunks. */
const starterFolder = () => fileURLToPath(new URL('../starter-cases', import.meta.url));

/** Reads every case before any is reviewed, so that a mistake costs nothing. `only` keeps those whose names hold one. */
export async function loadCases(paths: readonly string[], only: readonly string[]): Promise<EvalCase[]> {
  const byFile = new Map<string, EvalCase[]>();
  for (const given of paths) {
    for (const { path, name } of await filesAt(given === STARTER ? starterFolder() : given)) {
      byFile.set(resolve(path), await readCases(path, name));
    }
  }
  const cases = [...byFile.values()].flat();
  const unmatched = only.find((part) => !cases.some(({ name }) => name.includes(part)));
  if (unmatched !== undefined) {
    const fix = `give a part of one, such as ${showPath(cases[0]?.name ?? '')}`;
    throw usageError(`--case ${JSON.stringify(unmatched)} is in no case's name; ${fix}`);
  }
  return cases.filter(({ name }) => only.length === 0 || only.some((part) => name.includes(part)));
}

async function filesAt(path: string): Promise<{ path: string; name: string }[]> {
  if (!(await stat(path).catch(unreadable(path))).isDirectory()) return [{ path, name: basename(path) }];
  const names = await yamlFilesIn(path);
  if (names.length === 0) throw refusal(path, 'holds no case; add NAME.yml files, or name a JSON file itself');
  return names.map((name) => ({ path: join(path, name), name }));
}

/** At any depth, without hidden entries or linked folders. */
async function yamlFilesIn(folder: string): Promise<string[]> {
  const names: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(unreadable(folder))) {
    const { name } = entry;
    if (name.startsWith('.')) continue;
    if (entry.isDirectory()) names.push(...(await yamlFilesIn(join(folder, name))).map((each) => `${name}/${each}`));
    else if (YAML.test(name)) names.push(name);
  }
  return names.sort();
}

async function readCases(path: string, name: string): Promise<EvalCase[]> {
  const stats = await stat(path).catch(unreadable(path));
  if (!stats.isFile()) throw refusal(path, 'is not an ordinary file; save it as one');
  if (stats.size > MAX_FILE_BYTES) throw refusal(path, `is over the limit of ${megabytes(MAX_FILE_BYTES)}; split it`);
  const text = legacyHookDecode(await readFile(path).catch(unreadable(path)));
  const cases = /\.json$/i.test(path)
    ? readAacrCases(path, text)
    : [readWrittenCase(name.replace(YAML, ''), path, text)];
  if (cases.length === 0) throw refusal(path, 'holds no case; add one');
  return cases;
}
