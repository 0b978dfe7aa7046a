// Runs a suite with Jest's own runner, but has Node load its modules. Jest would load and compile the source and its
// libraries again for every suite. Node does so once for each worker.
import hooks from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';
import runWithCircus from 'jest-circus/runner';

const require = createRequire(import.meta.url);

register('./module-hooks.mjs', import.meta.url);
process.setSourceMapsEnabled(true);

export default async function runSuite(globalConfig, config, environment, runtime, path, report) {
  runtime.requireInternalModule = requireAnew;
  runtime.unstable_shouldLoadAsEsm = () => true;
  runtime.unstable_importModule = () => {
    globalThis.jestGlobals = runtime.requireModuleOrMock(path, '@jest/globals');
    return import(`${pathToFileURL(path)}?suite=${randomUUID()}`);
  };
  return runWithCircus.default(globalConfig, config, environment, runtime, path, report);
}

const { AsyncLocalStorage } = hooks;
const testContext = new AsyncLocalStorage();

/** The runner keeps a suite's tests and listeners in its module. */
function requireAnew(path) {
  delete require.cache[path];
  delete globalThis[Symbol.for('EVENT_HANDLERS')];
  // Each copy would add a storage of its own, and each storage slows every later promise.
  hooks.AsyncLocalStorage = function () {
    return testContext;
  };
  try {
    return require(path);
  } finally {
    hooks.AsyncLocalStorage = AsyncLocalStorage;
  }
}
