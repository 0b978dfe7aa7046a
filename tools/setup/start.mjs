import { pathToFileURL } from 'node:url';
import { ensureBuilt, executable } from './workspace.mjs';

await ensureBuilt();
// npm moves to the package's folder, but paths on the command line are meant from where it was called.
process.chdir(process.env.INIT_CWD ?? '.');
await import(pathToFileURL(executable).href);
