import { expect, it } from '@jest/globals';
import { parserForReview } from './source';

function parserThatFailsOn(slow) {
  const asked = [];
  async function outline(_, code) {
    asked.push(code);
    return code.includes(slow) ? { kind: 'failed', reason: 'it took too long' } : { kind: 'outline', code };
  }
  const parser = parserForReview({ outline });
  return { asked, kindOf: async (path, text) => (await parser.outline(path, text)).kind };
}

it('parses nothing new after two failures, and keeps what it had parsed', async () => {
  const { asked, kindOf } = parserThatFailsOn('slow');
  for (const name of ['first', 'slow one', 'slow one', 'second', 'slow two']) await kindOf(name, name);

  expect([await kindOf('first', 'first'), await kindOf('third', 'third')]).toEqual(['outline', 'failed']);
  expect(asked).toEqual(['first', 'slow one', 'second', 'slow two']);
});

it('parses the head of a file whose base has failed', async () => {
  const { kindOf } = parserThatFailsOn('slow');

  expect([await kindOf('a.js', 'slow'), await kindOf('a.js', 'quick')]).toEqual(['failed', 'outline']);
});
