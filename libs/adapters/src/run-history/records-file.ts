import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import type { ReviewRecord } from '@pragent/domain';
import { RECORDS_FILE } from './place';

const NEWLINE = 0x0a;

/** Appends to `runs.jsonl`. Each batch is one write, which the system keeps apart from those of other processes. */
export async function appendRecords(folder: string, records: readonly ReviewRecord[]): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = await open(join(folder, RECORDS_FILE), 'a+', 0o600);
  try {
    const lines = records.map((record) => `${JSON.stringify(record)}\n`).join('');
    const bytes = Buffer.from((await endsTorn(file)) ? `\n${lines}` : lines);
    const { bytesWritten } = await file.write(bytes);
    if (bytesWritten < bytes.length) throw new Error('the disk is full');
  } finally {
    await file.close();
  }
}

/** Whether a writer died in mid-line. Taking a live one for dead costs a blank line, which readers skip. */
async function endsTorn(file: FileHandle): Promise<boolean> {
  const { size } = await file.stat();
  if (size === 0) return false;
  const { buffer } = await file.read(Buffer.alloc(1), 0, 1, size - 1);
  return buffer[0] !== NEWLINE;
}
