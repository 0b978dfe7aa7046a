export type Span = readonly [start: number, end: number];

interface State {
  readonly next: Map<number, State>;
  /** The state of the longest proper suffix that starts some word. */
  fallback?: State;
  /** The length of the longest word that ends here. */
  longest: number;
}

/**
 * Finds the stretches of a text that the words cover, with those that overlap or touch joined.
 * It is an Aho-Corasick automaton, so a change that adds a thousand secrets still costs one pass over each text.
 */
export function wordFinder(words: Iterable<string>): (text: string) => Span[] {
  const root = trieOf(words);
  const step = (from: State | undefined, unit: number): State => {
    for (let state = from; state; state = state.fallback) {
      const next = state.next.get(unit);
      if (next) return next;
    }
    return root;
  };

  const queue = [root];
  for (const state of queue) {
    for (const [unit, child] of state.next) {
      child.fallback = step(state.fallback, unit);
      child.longest ||= child.fallback.longest;
      queue.push(child);
    }
  }

  return (text) => {
    const spans: Span[] = [];
    let state = root;
    for (let end = 1; end <= text.length; end++) {
      state = step(state, text.charCodeAt(end - 1));
      if (state.longest > 0) addSpan(spans, end - state.longest, end);
    }
    return spans;
  };
}

function trieOf(words: Iterable<string>): State {
  const root: State = { next: new Map(), longest: 0 };
  for (const word of words) {
    let state = root;
    for (let at = 0; at < word.length; at++) {
      const next = state.next.get(word.charCodeAt(at)) ?? { next: new Map<number, State>(), longest: 0 };
      state.next.set(word.charCodeAt(at), next);
      state = next;
    }
    state.longest = word.length;
  }
  return root;
}

function addSpan(spans: Span[], start: number, end: number): void {
  let first = start;
  for (let last = spans.at(-1); last && last[1] >= first; last = spans.at(-1)) {
    first = Math.min(first, last[0]);
    spans.pop();
  }
  spans.push([first, end]);
}
