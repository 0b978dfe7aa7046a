export interface OutputRecord {
  /** The start of the record, without the separator. */
  readonly bytes: Buffer;
  /** The record was longer than what is kept. */
  readonly cut: boolean;
}

/** Splits a stream at `separator`, holding at most `keep` bytes of a record however long it is. */
export async function* splitRecords(
  chunks: AsyncIterable<Buffer>,
  separator: string,
  keep = Infinity,
): AsyncGenerator<OutputRecord> {
  let parts: Buffer[] = [];
  let length = 0;
  let undecided: Buffer = Buffer.alloc(0);

  function add(part: Buffer): void {
    if (length < keep) parts.push(part);
    length += part.length;
  }

  function finish(): OutputRecord {
    const record = { bytes: Buffer.concat(parts, Math.min(length, keep)), cut: length > keep };
    parts = [];
    length = 0;
    return record;
  }

  for await (const chunk of chunks) {
    const data = Buffer.concat([undecided, chunk]);
    let start = 0;
    for (let end = data.indexOf(separator); end >= 0; end = data.indexOf(separator, start)) {
      add(data.subarray(start, end));
      start = end + separator.length;
      yield finish();
    }
    // The last few bytes may be the start of a separator.
    const decided = Math.max(start, data.length - separator.length + 1);
    add(data.subarray(start, decided));
    undecided = data.subarray(decided);
  }
  add(undecided);
  if (length > 0) yield finish();
}
