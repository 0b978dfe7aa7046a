import { expect, it } from '@jest/globals';
import { judgeReply, replyOf } from './reply';

it('shows the form the text and every answer as it was sent, even in a message that is refused', () => {
  const sent = ['{"findings":[1],"findings":[]}', '{"findings":[2,]'];
  const calls = [...sent.map((json) => ({ name: 'submit_review', json })), { name: 'grep', json: '{}' }];
  const noticed = [];
  const reply = replyOf({ thinking: 'Hm.', text: 'A bug.', calls }, { model: {} }, {});

  expect(judgeReply(reply, { name: 'submit_review', notice: (text) => noticed.push(text) }).ok).toBe(false);
  expect(noticed).toEqual(['A bug.', ...sent]);
});
