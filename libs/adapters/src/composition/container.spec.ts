import { expect, it } from '@jest/globals';
import { defineTool } from '@pragent/domain';
import { reviewLocally } from '@pragent/testing/memory-ports';
import { TOOL_NAMES } from '@pragent/testing/memory-review';
import { call, exploring } from '@pragent/testing/scripts';
import * as z from 'zod';
import { createPorts } from './container';

it('lets a review offer a tool that was bound after the built-in ones', async () => {
  const run = () => ({ text: 'The shop team', isError: false });
  const owners = defineTool({ name: 'owners', description: 'Who owns the code.', schema: z.object({}), run });
  const { tools } = createPorts({}, (container) => container.bind('tools').toConstantValue(owners));

  const script = exploring([call('owners', {})]);
  const { requests } = await reviewLocally({ script, skills: ['code-review'], ports: { tools } });
  expect(requests.at(-1)).toMatchObject({
    tools: [...TOOL_NAMES, 'owners', 'submit_review'],
    toolResults: ['The shop team'],
  });
});
