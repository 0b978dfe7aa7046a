/** Pins a release: `npm run pin -- FOLDER`, where the folder holds its package.json and its build. */
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from '../setup/workspace.mjs';

if (process.argv.length !== 3) {
  console.error("Usage: npm run pin -- FOLDER, where FOLDER holds the release's package.json and dist");
  process.exit(2);
}

// It shares TypeScript with the tests, which Node 20 cannot run as it is.
const outfile = join(root, 'node_modules/.cache/pragent/pin.mjs');
const entryPoints = [join(root, 'tools/pin/pin.ts')];
await build({ entryPoints, outfile, bundle: true, packages: 'external', format: 'esm', platform: 'node' });
const { pin } = await import(pathToFileURL(outfile).href);
console.log(`Pinned in ${await pin(root, resolve(process.env.INIT_CWD ?? '.', process.argv[2]))}`);
