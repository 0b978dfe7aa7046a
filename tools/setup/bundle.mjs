import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { build } from 'esbuild';
import { copyServerAssets, serverLibraries } from './bundle-server.mjs';
import { quickStart } from './bundle-quick-start.mjs';
import { importSource } from './import-source.mjs';

const BANNER = `#!/usr/bin/env node
import { createRequire as createRequireForBundle } from 'node:module';
const require = createRequireForBundle(import.meta.url);`;

export const LIBRARY = 'libs/sdk/src/index.ts';

const NAMED_EXPORTS = { '@smithy/node-http-handler': 'NodeHttpHandler', 'proxy-agent': 'ProxyAgent' };

/** A split chunk of a CommonJS package has only a default export, but pi's Bedrock provider reads names from two. */
const namedExports = {
  name: 'named-exports',
  setup(bundler) {
    bundler.onResolve({ filter: /^(@smithy\/node-http-handler|proxy-agent)$/ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path, namespace: 'named', pluginData: resolveDir } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'named' }, ({ path, pluginData: resolveDir }) => ({
      contents: `export { ${NAMED_EXPORTS[path]} } from '${path}';`,
      resolveDir,
    }));
  },
};

/** One package without runtime dependencies, split so that a run loads only the adapters that it uses. */
export async function bundle(root, executable) {
  const outdir = dirname(executable);
  rmSync(outdir, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      [parse(executable).name]: 'apps/cli/src/pragent.ts',
      pergent: 'apps/cli/src/pergent.ts',
      index: LIBRARY,
    },
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    loader: { '.md': 'text' },
    alias: { '@secretlint/profiler': './tools/setup/no-profiler.mjs' },
    banner: { js: BANNER },
    plugins: [quickStart, namedExports, serverLibraries],
    metafile: true,
    logLevel: 'warning',
  });
  for (const path of [executable, join(outdir, 'pergent.js')]) chmodSync(path, 0o755);
  const shipped = [...Object.keys(metafile.inputs), ...copyServerAssets(root, outdir)];
  writeFileSync(join(outdir, 'THIRD-PARTY-NOTICES.txt'), notices(root, shipped));
  cpSync(join(root, 'examples/eval'), join(outdir, 'starter-cases'), { recursive: true });
  await writeSchemas(root, outdir);
}

async function writeSchemas(root, outdir) {
  const { jsonSchemas } = await importSource(root, 'tools/docs/json-schemas.ts');
  for (const [name, schema] of Object.entries(jsonSchemas())) {
    writeFileSync(join(outdir, name), `${JSON.stringify(schema, null, 2)}\n`);
  }
}

function notices(root, inputs) {
  const packages = new Set(inputs.flatMap((path) => /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const noticeOf = (folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(root, folder), { withFileTypes: true })
      .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
      .map((entry) => read(entry.name).trim());
    return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
  };
  return `${[...packages]
    .sort()
    .map(noticeOf)
    .join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
