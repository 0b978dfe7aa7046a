/** Writes the reference pages. With `--check`, names those that are stale instead. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { importSource } from '../setup/import-source.mjs';
import { root } from '../setup/workspace.mjs';

const { pages } = await importSource(root, 'tools/docs/pages.ts');
const helpOf = (...command) =>
  execFileSync(process.execPath, [join(root, 'dist/pragent.js'), ...command, '--help'], { encoding: 'utf8', env: {} });

for (const [name, text] of Object.entries(pages(helpOf))) {
  const filepath = join(root, name);
  const formatted = await format(text, { ...(await resolveConfig(filepath)), filepath });
  if (!process.argv.includes('--check')) {
    writeFileSync(filepath, formatted);
  } else if (!existsSync(filepath) || readFileSync(filepath, 'utf8') !== formatted) {
    console.error(`${name} is stale; run npm run docs`);
    process.exitCode = 1;
  }
}
