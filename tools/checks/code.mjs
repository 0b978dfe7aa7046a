// `code.mjs --typecheck=FOLDER… --lint=FOLDER…`. Both checks read one TypeScript program, whose types are worked out once.
import { createRequire } from 'node:module';
import { resolve, sep } from 'node:path';
import { parseArgs } from 'node:util';

const ts = createRequire(import.meta.url)('typescript');

/** The code that is in no project. */
const LOOSE = ['*.mjs', 'examples'];

const folders = { type: 'string', multiple: true, default: [] };
const { typecheck, lint } = parseArgs({ options: { typecheck: folders, lint: folders } }).values;
const isIn = (parents, path) => parents.some((parent) => resolve(path).startsWith(resolve(parent) + sep));

const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile(resolve('tsconfig.json'), {}, ts.sys);
const program = ts.createProgram({
  rootNames: fileNames.filter((path) => path.endsWith('.d.ts') || isIn([...typecheck, ...lint], path)),
  options,
  configFileParsingDiagnostics: errors,
});

const reports = [typecheck.length > 0 ? typeErrors() : '', lint.length > 0 ? await lintProblems() : ''].join('');
process.stdout.write(reports);
process.exitCode = reports === '' ? 0 : 1;

function typeErrors() {
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost(options));
}

async function lintProblems() {
  // Under any other name, Nx's rule takes this for an editor and reads the project graph again for each file.
  process.argv[1] = resolve('node_modules/eslint/bin/eslint.js');
  const { ESLint } = await import('eslint');
  const { SOURCE } = await import('../../eslint.config.mjs');
  const parserOptions = { projectService: false, programs: [program] };
  const overrideConfig = { ...SOURCE, languageOptions: { parserOptions } };
  const eslint = new ESLint({ overrideConfig, errorOnUnmatchedPattern: false });
  const results = await eslint.lintFiles([...lint, ...LOOSE]);
  return (await eslint.loadFormatter()).format(results);
}
