import { readFileSync } from 'node:fs';
import { delimiter, dirname, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { canProvide, provideProgram } from '../services/programs.mjs';

// A config that names no Redis gets a private one, whose program the server looks for on PATH.
const { config } = parseArgs({ options: { config: { type: 'string' } }, strict: false }).values;
if (namesNoRedis(config) && canProvide('redis-server')) {
  process.env.PATH += delimiter + dirname(await provideProgram('redis-server'));
}

process.argv.splice(2, 0, 'serve');
await import('./start.mjs');

function namesNoRedis(path) {
  try {
    return !/^[^#\n]*\bredis_url/m.test(readFileSync(resolve(process.env.INIT_CWD ?? '.', path), 'utf8'));
  } catch {
    // The server says what is wrong with the file.
    return false;
  }
}
