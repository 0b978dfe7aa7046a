// `tsc` for the projects in the given folders, as one program.
import { createRequire } from 'node:module';
import { resolve, sep } from 'node:path';

const ts = createRequire(import.meta.url)('typescript');

const folders = process.argv.slice(2).map((folder) => resolve(folder) + sep);
const config = ts.getParsedCommandLineOfConfigFile('tsconfig.json', {}, ts.sys);
const isWanted = (path) => path.endsWith('.d.ts') || folders.some((folder) => resolve(path).startsWith(folder));
const program = ts.createProgram(
  config.fileNames.filter(isWanted),
  config.options,
  undefined,
  undefined,
  config.errors,
);
const problems = ts.getPreEmitDiagnostics(program);

process.stdout.write(ts.formatDiagnostics(problems, ts.createCompilerHost(config.options)));
process.exitCode = problems.length > 0 ? 1 : 0;
