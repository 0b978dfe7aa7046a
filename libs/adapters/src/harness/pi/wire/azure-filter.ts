/** The categories that Azure's content filter marks as filtered, wherever in `results` it has put them. */
export function filteredCategories(results: unknown): string {
  const marks = JSON.stringify(results ?? null).matchAll(/"(\w+)":\{[^{}]*"filtered":true/g);
  return [...new Set([...marks].map(([, category]) => category))].join(', ');
}
