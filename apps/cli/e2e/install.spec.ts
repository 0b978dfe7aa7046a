import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { newRepo, repoAt } from '@pragent/testing/git-repo';
import { modelThat, pragent, reporting, WORKSPACE } from '@pragent/testing/pragent';
import { BUG, repoWithBug } from '@pragent/testing/samples';
import { tempDir } from '@pragent/testing/temp-dir';

const INSTALL_TIMEOUT_MS = 400_000;

// The npm that runs the tests passes on its own settings, such as the project's folder.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
);
const npm = (cwd, ...args) =>
  promisify(execFile)('npm', args, { cwd, env: { ...env, npm_config_prefer_offline: 'true' } });

async function expectInstallToReview(source) {
  const prefix = tempDir();
  await npm(prefix, 'install', '--global', '--prefix', prefix, source);
  const model = await modelThat(reporting([BUG]));
  const executable = join(prefix, 'bin/pragent');
  const { stdout } = await pragent([], { cwd: repoWithBug().dir, env: model.env('anthropic-messages'), executable });

  expect(stdout).toContain('1 blocking issue');
  expect(readdirSync(join(prefix, 'lib/node_modules/pragent'))).not.toContain('node_modules');
  expect(existsSync(join(prefix, 'lib/node_modules/pragent/dist/THIRD-PARTY-NOTICES.txt'))).toBe(true);
}

it(
  'installs from npm pack, and reviews',
  async () => {
    const folder = tempDir();
    await npm(WORKSPACE, 'pack', '--pack-destination', folder);
    await expectInstallToReview(join(folder, readdirSync(folder)[0]));
  },
  INSTALL_TIMEOUT_MS,
);

it(
  'installs from a git URL, and reviews',
  async () => {
    const copy = newRepo();
    const files = repoAt(WORKSPACE)
      .git('-c', 'safe.directory=*', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
      .split('\0');
    for (const file of files.filter((name) => name && existsSync(join(WORKSPACE, name)))) {
      cpSync(join(WORKSPACE, file), join(copy.dir, file));
    }
    copy.commit();
    await expectInstallToReview(`git+file://${copy.dir}`);
  },
  INSTALL_TIMEOUT_MS,
);
