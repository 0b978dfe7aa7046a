// Lets Node import the workspace's TypeScript, as the bundler does.
import { existsSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { transform } from 'esbuild';

const ROOT = new URL('../../', import.meta.url);
const { paths } = JSON.parse(readFileSync(new URL('tsconfig.base.json', ROOT), 'utf8')).compilerOptions;
const LOADERS = { '.ts': 'ts', '.json': 'json', '.md': 'text' };
const ALIASES = new Map([
  ['@pragent/sdk', new URL('libs/sdk/src/index.ts', ROOT)],
  ['@jest/globals', new URL('globals.mjs', import.meta.url)],
  ['@secretlint/profiler', new URL('tools/setup/no-profiler.mjs', ROOT)],
  // A thread has none of these hooks, so it runs as it is built.
  ['../code/worker.js', new URL('dist/code/worker.js', ROOT)],
]);

/** Test code registers hooks and keeps state as it loads, so each suite gets its own copy. */
const TEST_CODE = /\.spec\.ts$|(^|\/)(tools|e2e|testing)\//;
/** It has neither, and is slow to load. */
const SHARED = 'tools/testing/fake-forges/github/description.ts';

const pathOf = (url) => url.href.startsWith(ROOT.href) && url.pathname.slice(ROOT.pathname.length);
const isOurs = (url) => pathOf(url) && !pathOf(url).includes('node_modules/');

export function resolve(specifier, { parentURL }, next) {
  const parent = new URL(parentURL ?? ROOT);
  if (specifier === '@jest/globals' && !parent.search) throw new Error(`${parent} is not in a folder for test code.`);
  const name = ALIASES.get(specifier) ?? aliased(specifier);
  if (!name && !isOurs(parent)) return next(specifier);
  // A package without `exports` needs the ending of its file.
  if (!name && !specifier.startsWith('.')) return next(specifier).catch(() => next(`${specifier}.js`));

  const named = new URL(name ?? specifier, parent).href.replace(/\/$/, '');
  if (!found.has(named)) found.set(named, fileAt(named));
  const file = found.get(named);
  return file ? { url: file.href + (file.isTestCode ? parent.search : ''), shortCircuit: true } : next(specifier);
}

const found = new Map();

function fileAt(named) {
  const url = ['.ts', '/index.ts', ''].map((ending) => new URL(named + ending)).find((each) => existsSync(each));
  return url && { href: url.href, isTestCode: TEST_CODE.test(pathOf(url)) && pathOf(url) !== SHARED };
}

function aliased(specifier) {
  const [, name, rest] = /^(@pragent\/testing\/)(.*)/.exec(specifier) ?? [];
  const [path] = paths[name ? `${name}*` : specifier] ?? [];
  return path && new URL(path.replace('*', rest), ROOT);
}

/** Node would read and keep the map of each of a library's modules. */
const withoutSourceMap = ({ source, ...module }) => ({
  ...module,
  source: source && String(source).replace(/\n\/\/# sourceMappingURL=\S+\s*$/, ''),
});

const compiled = new Map();

export async function load(url, { importAttributes }, next) {
  if (!isOurs(new URL(url))) return withoutSourceMap(await next(url));
  const path = fileURLToPath(url);
  const loader = importAttributes.type === 'text' ? 'text' : LOADERS[extname(path)];
  if (!loader) return next(url);

  const options = { loader, format: 'esm', sourcefile: path, sourcemap: 'inline', sourcesContent: false };
  if (!compiled.has(path)) compiled.set(path, transform(readFileSync(path, 'utf8'), options));
  return { format: 'module', source: (await compiled.get(path)).code, shortCircuit: true };
}
