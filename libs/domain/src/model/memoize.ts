/** Works out the value for each key once. Past `most` keys, it forgets them all. */
export function memoize<Key, Value>(work: (key: Key) => Value, most = Infinity): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) {
      if (known.size >= most) known.clear();
      known.set(key, work(key));
    }
    return known.get(key) as Value;
  };
}
