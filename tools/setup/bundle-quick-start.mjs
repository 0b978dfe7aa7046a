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
    // The price list takes 70 ms to load, and a review needs one provider's models from it.
    bundler.onLoad({ filter: /genai-prices.dist.index\.js$/ }, async ({ path }) => {
      const providers = await (await import(pathToFileURL(path).href)).waitForUpdate();
      const brief = ({ match, context_window, prices }) => ({ match, context_window, prices });
      const texts = providers.map(({ id, models }) => [id, JSON.stringify({ id, models: models.map(brief) })]);
      return {
        contents: `const texts = new Map(${JSON.stringify(texts)}), parsed = new Map();
          export const findProvider = ({ providerId: id }) =>
            texts.has(id) ? (parsed.get(id) ?? parsed.set(id, JSON.parse(texts.get(id))).get(id)) : undefined;`,
      };
    });
  },
};
