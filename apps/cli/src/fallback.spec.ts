import { expect, it } from '@jest/globals';
import { BUG, repoWithBug } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
import { reviewLite } from './in-process.shared.spec';

it('falls back from a model that is gone, with the effort and output limit of the flags', async () => {
  const repo = repoWithBug({ '.pragent/config.yml': 'models: { fallback: [claude-opus-5] }\n' });
  const gone = { status: 404, body: { type: 'error', error: { type: 'not_found_error', message: 'No such model' } } };
  const { skill, requests, stderr } = await reviewLite(
    repo,
    (request) => (request.model === 'claude-opus-5' ? reporting([BUG])(request) : gone),
    { protocol: 'anthropic-messages', args: ['--effort=low', '--max-output-tokens=3000'] },
  );

  expect(skill).toMatchObject({ model: 'claude-opus-5', findings: [{ verified: true }] });
  expect(stderr).toMatch(/falls back to claude-opus-5: .*No such model/);
  expect(requests.map(({ body }) => [body.output_config.effort, body.max_tokens])).toEqual(
    Array(3).fill(['low', 3000]),
  );
});
