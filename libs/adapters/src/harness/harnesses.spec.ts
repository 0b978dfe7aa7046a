import { expect, it } from '@jest/globals';
import { chooseHarness } from '@pragent/application';
import { HARNESSES } from './harnesses';

const OPT_IN = { PERGENT_USE_OPENCODE_CONFIG: 'true' };

it.each([
  [{}, {}, undefined, undefined],
  [{ harness: 'opencode' }, { OPENCODE_PROVIDER: 'openai' }, undefined, '--harness opencode'],
  [{}, { PERGENT_HARNESS: 'opencode' }, undefined, 'PERGENT_HARNESS'],
  [{ harness: 'pi' }, { ...OPT_IN, PRAGENT_HARNESS: 'opencode' }, 'defaults', undefined],
  [{}, { ...OPT_IN, OPENCODE_PROVIDER: '', OPENAI_API_KEY: 'key' }, undefined, 'PERGENT_USE_OPENCODE_CONFIG'],
  [{}, { ...OPT_IN, OPENCODE_PROVIDER: 'openai' }, 'defaults', undefined],
  [{}, { ...OPT_IN, PRAGENT_BASE_URL: 'http://127.0.0.1' }, 'defaults', undefined],
  [{}, { OPENCODE_API_KEY: "opencode's own" }, 'defaults', 'defaults'],
  [{}, { ANTHROPIC_API_KEY: 'key' }, 'defaults', undefined],
  [{}, { GEMINI_API_KEY: 'key' }, 'defaults', 'defaults'],
])('with flags %j, variables %j and the fallback %s, opencode is chosen by %s', (flags, env, fallback, chosenBy) => {
  const chosen = chooseHarness(flags, env, HARNESSES, fallback);
  expect([chosen.descriptor.name, chosenBy && chosen.chosenBy]).toEqual([chosenBy ? 'opencode' : 'pi', chosenBy]);
});
