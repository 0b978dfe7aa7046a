export const CHARACTERS_PER_TOKEN = 3.5;

/** Close enough to plan with. A character outside ASCII tends to be a token by itself. */
export function estimateTokens(text: string): number {
  const ascii = text.replace(/[^\0-\x7f]+/g, '').length;
  return Math.ceil(ascii / CHARACTERS_PER_TOKEN) + text.length - ascii;
}

const MAX_BATCH_TOKENS = 60_000;
const UNKNOWN_WINDOW_BATCH_TOKENS = 40_000;

/** A quarter of the window, which leaves the rest for what the agent reads and writes. */
export const batchTokens = (contextWindow: number | undefined): number =>
  contextWindow ? Math.min(Math.floor(contextWindow / 4), MAX_BATCH_TOKENS) : UNKNOWN_WINDOW_BATCH_TOKENS;

/** Packs items in order, into groups of at most `capacity`. An item over it gets a group of its own. */
export function pack<Item>(items: readonly Item[], sizeOf: (item: Item) => number, capacity: number): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = sizeOf(item);
    const current = groups.at(-1);
    if (current && size <= room) {
      current.push(item);
      room -= size;
    } else {
      groups.push([item]);
      room = capacity - size;
    }
  }
  return groups;
}
