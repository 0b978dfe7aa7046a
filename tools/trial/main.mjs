import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from '../setup/workspace.mjs';

// The reviews run in this process, on the source and the real adapters. Node 20 cannot run TypeScript as it is.
const outdir = join(root, 'node_modules/.cache/pragent/trial');
await build({
  absWorkingDir: root,
  entryPoints: { trial: 'tools/trial/trial.ts', adapters: 'libs/adapters/src/index.ts' },
  outdir,
  outExtension: { '.js': '.mjs' },
  bundle: true,
  splitting: true,
  packages: 'external',
  alias: {
    'picomatch/posix': 'picomatch/posix.js',
    // As in the package, secretlint runs without its profiler, which gets slower with every file.
    '@secretlint/core': './node_modules/@secretlint/core',
    '@secretlint/profiler': './tools/setup/no-profiler.mjs',
  },
  loader: { '.md': 'text' },
  format: 'esm',
  platform: 'node',
});
const load = (name) => import(pathToFileURL(join(outdir, `${name}.mjs`)).href);
const [{ trial }, { createPorts }] = await Promise.all([load('trial'), load('adapters')]);
process.exitCode = await trial(process.argv.slice(2), createPorts);
