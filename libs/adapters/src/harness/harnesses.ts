import { firstSet, readSetting, readVariable, ReviewError, trueOrFalse, type HarnessDescriptor } from '@pragent/domain';
import { readPiAccess } from './pi-access';
import { hasSufficientKey, namesProvider } from './shared/model-connection';

const pi: HarnessDescriptor = { name: 'pi', isExternal: false, readAccess: readPiAccess };

const opencode: HarnessDescriptor = {
  name: 'opencode',
  isExternal: true,
  chosenBy(env, fallback) {
    const optsIn = readSetting('use-opencode-config', undefined, env, trueOrFalse);
    if (namesProvider(env)) return undefined;
    if (optsIn) return readVariable(env, 'USE_OPENCODE_CONFIG')?.name;
    // A key that is there for other tools does not count.
    return hasSufficientKey(env) ? undefined : fallback;
  },
  readAccess(env, flags) {
    const model = firstSet({ flag: flags.model }, 'flag')?.value;
    if (model !== undefined && !/^[^/\s]+\/\S+$/.test(model)) {
      const fix = 'write it as provider/model, as `opencode models` lists them';
      throw new ReviewError('usage', `opencode cannot use --model=${JSON.stringify(model)}; ${fix}`);
    }
    // opencode does not name the model when the choice is its own.
    const name = model ?? 'opencode';
    return {
      model: name,
      defaultModels: {},
      ignoredVariable: readVariable(env, 'MODEL', 'OPENCODE_MODEL')?.name,
      async connect(options) {
        const harness = (await import('./opencode')).createOpencodeHarness({ ...options, model, env });
        // A skill's choice of model would be a choice among the user's providers, which no repository may make.
        return () => ({ name, harness, ...harness.describe(name) });
      },
    };
  },
};

/** The first is the default. Each loads when a model is first needed. */
export const HARNESSES: readonly HarnessDescriptor[] = [pi, opencode];
