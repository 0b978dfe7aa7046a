import { setImmediate as settled } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Slots } from './slots';

it('holds followers for the prefix without a slot, and hands over when the leader fails', async () => {
  const slots = new Slots(2);
  const granted = {};
  for (const [name, prefix] of [
    ['a1', 'a'],
    ['a2', 'a'],
    ['a3', 'a'],
    ['b1', 'b'],
  ]) {
    slots.take({ order: 1, prefix }).then((slot) => (granted[name] = slot));
  }
  const after = async (action) => {
    action?.();
    await settled();
    return Object.keys(granted).join();
  };

  expect(await after()).toBe('a1,b1');
  expect(await after(granted.b1.release)).toBe('a1,b1');
  expect(await after(granted.a1.release)).toBe('a1,b1,a2');
  expect(await after(granted.a2.prefixCached)).toBe('a1,b1,a2,a3');
});
