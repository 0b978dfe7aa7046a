import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { newRepo } from '@pragent/testing/git-repo';
import { serving } from '@pragent/testing/loopback';
import { modelThat, pragent, reviewWith, WORKSPACE } from '@pragent/testing/pragent';
import { BUG, repoWithBug } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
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
  const collector = await serving(() => [200, '']);
  const variables = { ...model.env('anthropic-messages'), OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
  const { stdout } = await pragent([], { cwd: repoWithBug().dir, env: variables, executable });

  expect(stdout).toContain('1 blocking issue');
  expect(collector.requests).toMatchObject([
    { url: '/v1/traces', headers: { 'content-type': 'application/x-protobuf' } },
  ]);
  expect(String(collector.requests[0].body)).toContain('chat claude-sonnet-5');
  expect((await pragent(['-help'], { executable: join(prefix, 'bin/pergent') })).stdout).toContain('Usage: pergent');
  expect(readdirSync(join(prefix, 'lib/node_modules/pragent'))).not.toContain('node_modules');
  expect(existsSync(join(prefix, 'lib/node_modules/pragent/dist/THIRD-PARTY-NOTICES.txt'))).toBe(true);
  expect(existsSync(join(prefix, 'lib/node_modules/pragent/dist/sbom.cdx.json'))).toBe(true);
}

const SERVICE = `
import { dismissFindings, ForgeError, parseLayout, parseResult, renderComment, resultSchema } from 'pragent';
import type { CompletedResult, FindingResult, Forge, ReviewResult } from 'pragent';

export function comments(json: string): string[] {
  const result: ReviewResult = parseResult(JSON.parse(json));
  if (result.status === 'error') return [result.error.message];
  const findings: FindingResult[] = result.skills.flatMap((skill) => skill.findings);
  const dismissals = findings.map((finding) => ({ ...finding, by: 'maintainer', reason: 'Intended' }));
  const calm: CompletedResult = dismissFindings(result, dismissals);
  const layout = parseLayout(['findings', 'dismissed:open']);
  return [result, calm].map((each) => renderComment(each, { layout, findingFooter: ({ id }) => '/dismiss ' + id }));
}

export const isOurs = (json: string): boolean => resultSchema.safeParse(JSON.parse(json)).success;

export const forge: Pick<Forge, 'createComment'> = {
  createComment: (body) => Promise.reject(new ForgeError('rejected', body.trim())),
};

// @ts-expect-error The types are exact.
export const severity: FindingResult['severity'] = 'fatal';
`;

const RUN_SERVICE = `
import { createRequire } from 'node:module';
import { comments, forge, isOurs } from './service.js';
const require = createRequire(import.meta.url);
const titles = ['result', 'config', 'org-policy'].map((name) => require('pragent/' + name + '.schema.json').title);
const kind = await forge.createComment('').catch((error) => error.kind);
console.log(JSON.stringify({ comments: comments(process.argv[2]), isOurs: isOurs(process.argv[2]), kind, titles }));
`;

describe('the tarball', () => {
  let tarball;
  beforeAll(async () => {
    const folder = tempDir();
    await npm(WORKSPACE, 'pack', '--pack-destination', folder);
    tarball = join(folder, readdirSync(folder)[0]);
  }, INSTALL_TIMEOUT_MS);

  it('installs, and reviews', () => expectInstallToReview(tarball), INSTALL_TIMEOUT_MS);

  it('is a library with types, for a project that has nothing else', async () => {
    const project = tempDir();
    const compilerOptions = {
      strict: true,
      module: 'nodenext',
      lib: ['es2022', 'dom'],
      types: [],
      skipDefaultLibCheck: true,
    };
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    writeFileSync(join(project, 'service.ts'), SERVICE);
    writeFileSync(join(project, 'run.js'), RUN_SERVICE);
    await npm(project, 'install', '--no-audit', tarball);
    const node = (executable, ...args) => pragent(args, { cwd: project, executable });
    const [compiled, review] = await Promise.all([
      node(join(WORKSPACE, 'node_modules/typescript/bin/tsc')),
      reviewWith(repoWithBug(), reporting([BUG]), { args: ['--skill=code-review'] }),
    ]);

    expect(compiled).toMatchObject({ stdout: '', code: 0 });
    expect(JSON.parse((await node('run.js', review.stdout)).stdout)).toEqual({
      comments: [
        expect.stringContaining(`/dismiss ${review.skill.findings[0].id}`),
        expect.stringContaining('No blocking issues (1 dismissed)'),
      ],
      isOurs: true,
      kind: 'rejected',
      titles: ['pragent result', '.pragent/config.yml', 'pragent org policy'],
    });
  });
});

/** Stands in for the build, which `.ci/run` does on a new machine. Like that, it needs a package to be installed. */
const COPYING_BUILD = `
import { cpSync } from 'node:fs';
import 'picomatch';
// Packing the assets that this review does not use would take longer than all the rest.
const filter = (path) => !/pglite|queue-board|tree-sitter-(?!javascript)/.test(path);
export const bundle = (root) =>
  cpSync(${JSON.stringify(join(WORKSPACE, 'dist'))}, root + '/dist', { recursive: true, filter });
`;

it(
  'installs from a git URL, and reviews',
  async () => {
    const read = (file) => JSON.parse(readFileSync(join(WORKSPACE, file), 'utf8'));
    const [manifest, lock] = [read('package.json'), read('package-lock.json')];
    const only = { devDependencies: { picomatch: manifest.devDependencies.picomatch }, workspaces: undefined };
    const locked = {
      '': { ...lock.packages[''], ...only },
      'node_modules/picomatch': lock.packages['node_modules/picomatch'],
    };
    const copy = newRepo();
    for (const path of [
      '.gitignore',
      '.npmrc',
      'examples',
      'tools/docs',
      'tools/setup',
      'tsconfig.base.json',
      'tsconfig.json',
    ]) {
      cpSync(join(WORKSPACE, path), join(copy.dir, path), { recursive: true });
    }
    copy.commit({
      'package.json': JSON.stringify({ ...manifest, ...only }),
      'package-lock.json': JSON.stringify({ ...lock, packages: locked }),
      'tools/setup/bundle.mjs': COPYING_BUILD,
      'apps/.keep': '',
      'libs/.keep': '',
    });
    await expectInstallToReview(`git+file://${copy.dir}`);
  },
  INSTALL_TIMEOUT_MS,
);
