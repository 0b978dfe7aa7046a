import { relative, sep } from 'node:path';

const NAMESPACE = 'lazy-commonjs';

/**
 * When esbuild splits a CommonJS module off for an `import()`, the chunk has only a default export, where Node also
 * gives each name. A module that exports `then` decides what its `import()` resolves to, so no list of names is needed.
 */
export const lazyCommonJs = {
  name: NAMESPACE,
  setup(bundler) {
    const root = bundler.initialOptions.absWorkingDir;
    async function formatOf(path) {
      const options = { entryPoints: [path], format: 'esm', write: false, metafile: true, logLevel: 'silent' };
      return Object.values((await bundler.esbuild.build(options)).metafile.inputs)[0].format;
    }

    bundler.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (kind !== 'dynamic-import' || pluginData) return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      const isScript = found.namespace === 'file' && /\.c?js$/.test(found.path);
      if (!isScript || (await formatOf(found.path)) !== 'cjs') return undefined;
      // Relative, so that the chunk's hash is the same wherever it is built.
      return { path: relative(root, found.path).replaceAll(sep, '/'), namespace: NAMESPACE };
    });
    bundler.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => ({
      contents: `const all = require(${JSON.stringify(`./${path}`)});
        export const then = (resolve) => resolve({ ...all, default: all });`,
      resolveDir: root,
    }));
  },
};
