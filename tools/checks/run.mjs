// `run.mjs TARGET[,TARGET] [ARGUMENTS]` installs what is missing, and has Nx run the targets of every project.
import { spawnSync } from 'node:child_process';
import { ensureInstalled, ensurePackaged, root } from '../setup/workspace.mjs';

const [targets, ...args] = process.argv.slice(2);
/** V8 compiles and collects garbage on other cores, which a test run needs for its own workers. */
const FRUGAL = ['--no-turbo-inlining', '--liftoff-only', '--single-threaded-gc'];
/** Most of a worker's heap is code, which no collection frees. */
const ROOMY = ['--min-semi-space-size=16', '--initial-old-space-size=1024'];
const JEST = [...FRUGAL, ...ROOMY, 'node_modules/jest/bin/jest.js'];

ensureInstalled({ withTools: true });
if (targets === 'test' && args.length > 0) {
  // Only the result of a whole project can be cached.
  await ensurePackaged();
  // With large pages, a worker has less to copy each time that it starts git.
  process.env.GLIBC_TUNABLES ??= 'glibc.malloc.hugetlb=1';
  run(process.execPath, [...JEST, ...args]);
} else {
  // Nx would hand the tasks a developer's .env file, and colour a log.
  process.env.NX_LOAD_DOT_ENV_FILES = 'false';
  if (!process.stdout.isTTY) process.env.FORCE_COLOR ??= '0';
  const nx = [
    'node_modules/nx/dist/bin/nx.js',
    'run-many',
    `--targets=${targets}`,
    '--output-style=stream-without-prefixes',
  ];
  run(process.execPath, [...nx, ...args]);
}

function run(program, args) {
  process.exitCode = spawnSync(program, args, { cwd: root, stdio: 'inherit' }).status ?? 1;
}
