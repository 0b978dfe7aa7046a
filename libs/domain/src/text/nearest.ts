/** The candidates, from the one most like `word`. */
export function byLikeness(word: string, candidates: readonly string[]): string[] {
  const typed = word.toLowerCase().slice(0, 100);
  const distances = new Map(candidates.map((candidate) => [candidate, editDistance(typed, candidate.toLowerCase())]));
  return candidates.toSorted((a, b) => (distances.get(a) ?? 0) - (distances.get(b) ?? 0));
}

/** The candidate that `word` is probably a slip for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 100);
  const isClose = (candidate: string) => editDistance(typed, candidate) <= Math.max(2, candidate.length / 3);
  const ranked = byLikeness(word, candidates);
  return ranked.find(isClose) ?? ranked.find((candidate) => typed.length > 3 && candidate.includes(typed));
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + Number(a[i] !== b[j])));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}
