import { expect, it } from '@jest/globals';
import { layerPolicy } from '@pragent/domain';
import { memoryRuntime } from '@pragent/testing/memory-ports';
import { call, greeting } from '@pragent/testing/scripts';
import { testModels } from './test-model';

const SCRIPTS = {
  good: greeting,
  talker: () => ({ text: 'Hello!' }),
  deaf: (request) =>
    request.step === 1 ? greeting(request) : { calls: [call('submit_greeting', { greeting: 'Hi' })] },
  forgetful: (request) =>
    request.step === 1 ? greeting(request) : { status: 400, body: { error: { message: 'No signature' } } },
  gone: () => ({ status: 404 }),
};

it('tries a tool round trip once on each model of the tiers, the fallback and the skills', async () => {
  const { runtime } = memoryRuntime({ script: (request) => SCRIPTS[request.model](request) });
  const values = {
    'models.lite': 'good',
    'models.full': 'good',
    'models.triage': 'talker',
    'models.fallback': ['deaf', 'gone'],
  };
  const skills = [{ kind: 'model', models: { full: 'forgetful' } }];

  const tests = await testModels(layerPolicy([{ name: 'config', values }]), runtime, skills);

  expect(tests.map(({ model, outcome }) => `${model} ${outcome}`)).toEqual([
    'good ok',
    'talker no_tools',
    'deaf unread',
    'gone no_answer',
    'forgetful no_answer',
  ]);
  expect(tests.at(-1).problem).toMatch(/after a tool's result.*No signature/);
});
