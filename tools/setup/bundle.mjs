import { execFile } from 'node:child_process';
import { chmodSync, cpSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { lazyCommonJs } from './bundle-commonjs.mjs';
import { writeContents } from './bundle-contents.mjs';
import { bundleParser } from './bundle-parser.mjs';
import { copyServerAssets, serverLibraries } from './bundle-server.mjs';
import { quickStart } from './bundle-quick-start.mjs';
import { importSource } from './import-source.mjs';

const BANNER = `#!/usr/bin/env node
import { createRequire as createRequireForBundle } from 'node:module';
const require = createRequireForBundle(import.meta.url);`;

export const LIBRARY = 'libs/sdk/src/index.ts';

/** One package without runtime dependencies, split so that a run loads only the adapters that it uses. */
export async function bundle(root, executable) {
  const outdir = dirname(executable);
  rmSync(outdir, { recursive: true, force: true });
  const [{ metafile }, ofConsole] = await Promise.all([compile(root, executable), bundleConsole(root, outdir)]);
  for (const path of [executable, join(outdir, 'pergent.js')]) chmodSync(path, 0o755);
  const bundled = [...Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)), ...ofConsole];
  writeContents(root, outdir, [...bundled, ...copyServerAssets(root, outdir), ...(await bundleParser(root, outdir))]);
  cpSync(join(root, 'examples/eval'), join(outdir, 'starter-cases'), { recursive: true });
  cpSync(join(root, 'examples/agent-skill'), join(outdir, 'agent-skill'), { recursive: true });
  await writeSchemas(root, outdir);
}

/** The code alone, without the files that are shipped beside it. */
export function compile(root, executable, plugins = []) {
  // As a service, esbuild would spend a quarter of its time collecting garbage.
  process.env.GOGC ??= '400';
  return build({
    absWorkingDir: root,
    entryPoints: {
      [parse(executable).name]: 'apps/cli/src/pragent.ts',
      pergent: 'apps/cli/src/pergent.ts',
      index: LIBRARY,
      'chunks/database-thread': 'apps/server/src/history/database-thread.ts',
    },
    outdir: dirname(executable),
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minifyWhitespace: true,
    minifySyntax: true,
    // Google's SDK would write its remarks to stdout, into the result.
    pure: ['console.debug'],
    legalComments: 'none',
    loader: { '.md': 'text' },
    // `debug` would take it if it were installed, and it is only with the tools of the tests.
    external: ['supports-color'],
    alias: {
      '@secretlint/profiler': './tools/setup/no-profiler.mjs',
      // Its default entry loads its parts in a way that no bundler can follow.
      'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    },
    banner: { js: BANNER },
    plugins: [...plugins, quickStart, serverLibraries, lazyCommonJs],
    metafile: true,
    logLevel: 'warning',
  });
}

async function bundleConsole(root, outdir) {
  const args = [join(root, 'tools/setup/bundle-console.mjs'), join(outdir, 'console')];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
}

async function writeSchemas(root, outdir) {
  const { jsonSchemas } = await importSource(root, 'tools/docs/json-schemas.ts');
  for (const [name, schema] of Object.entries(jsonSchemas())) {
    writeFileSync(join(outdir, name), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
