import { pathToFileURL } from 'node:url';

/** Keeps from the bundle what libraries would parse at every start, to no use. */
export const quickStart = {
  name: 'quick-start',
  setup(bundler) {
    // Mistral's SDK keeps all of zod alive, with its fifty languages.
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
    // pi's loop is shown no schemas, since our tools check their own arguments. Its validator brings all of TypeBox.
    bundler.onLoad({ filter: /pi-ai.dist.utils.validation\.js$/ }, () => ({
      contents: 'export const validateToolArguments = (_tool, call) => call.arguments;',
    }));
    bundler.onResolve({ filter: /^typebox$/ }, async ({ path, kind, resolveDir, pluginData }) =>
      pluginData
        ? undefined
        : { ...(await bundler.resolve(path, { kind, resolveDir, pluginData: true })), sideEffects: false },
    );
    // JSON is read faster than the same data as code.
    bundler.onLoad({ filter: /pi-ai.dist.models\.generated\.js$/ }, async ({ path }) => {
      const { MODELS } = await import(pathToFileURL(path).href);
      return { contents: `export const MODELS = JSON.parse(${JSON.stringify(JSON.stringify(MODELS))});` };
    });
  },
};
