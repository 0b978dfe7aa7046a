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

it('lets no later batch pass the followers of an earlier one', async () => {
  const slots = new Slots(4);
  const granted = [];
  const take = (order) => slots.take({ order, prefix: `batch ${order}` }).then((slot) => granted.push({ order, slot }));
  [1, 2, 1, 2].forEach(take);
  await settled();

  expect(granted.map(({ order }) => order)).toEqual([1]);
  granted[0].slot.prefixCached();
  await settled();
  expect(granted.map(({ order }) => order)).toEqual([1, 1, 2]);
});
