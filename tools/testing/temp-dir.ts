import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

const made = [];

afterAll(() => {
  for (const dir of made) rmSync(dir, { recursive: true, force: true });
});

/** An empty folder that lasts until the test file ends. */
export function tempDir() {
  made.push(realpathSync(mkdtempSync(join(tmpdir(), 'pragent-test-'))));
  return made.at(-1);
}
