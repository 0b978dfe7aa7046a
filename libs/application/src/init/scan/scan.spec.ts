import { describe, expect, it } from '@jest/globals';
import { profileWarning } from '@pragent/domain';
import { scan } from './index';
import { filesOf } from './repo-files';

async function scanOf(files) {
  const repo = await filesOf({
    entries: async () =>
      Object.keys(files)
        .sort()
        .map((path) => ({ path, kind: 'file' })),
    read: async (path) => ({ kind: 'text', text: files[path] }),
  });
  const forges = [{ type: 'gitlab', init: { ciName: 'gitlab-ci', ciFiles: /^\.gitlab-ci\.yml$/ } }];
  return scan(repo, { forges, sizeOf: (path) => files[path].length });
}

const filesNamed = (...paths) => Object.fromEntries(paths.map((path) => [path, 'x']));
const many = (folder, count, extension = 'go') =>
  Array.from({ length: count }, (_, n) => `${folder}/f${n}.${extension}`);
const json = JSON.stringify;

describe('languages', () => {
  it('gives shares by size and roots, without vendored code, examples or a stray script', async () => {
    const { languages } = await scanOf({
      'src/a.ts': 'x'.repeat(500),
      'packages/ui/b.ts': 'x'.repeat(250),
      'services/ingest/main.go': 'x'.repeat(250),
      'vendor/big.go': 'x'.repeat(9000),
      'examples/client.py': 'x'.repeat(9000),
      'run.sh': 'x',
    });
    expect(languages).toEqual([
      { name: 'typescript', share: 0.75, roots: ['packages/ui/', 'src/'] },
      { name: 'go', share: 0.25, roots: ['services/ingest/'] },
    ]);
  });

  it('leaves no file that would call a fresh profile stale', async () => {
    const files = { ...filesNamed('tools/a.rb', 'tests/a.py', 'a.sh', 'docs/conf.pl'), 'a.go': 'x'.repeat(9000) };
    expect(profileWarning(await scanOf(files), { paths: Object.keys(files) })).toBeUndefined();
  });
});

describe('build commands', () => {
  it.each([
    [
      'pnpm',
      {
        'package.json': json({ scripts: { test: 'jest', lint: 'eslint' }, devDependencies: { typescript: '5' } }),
        ...filesNamed('pnpm-lock.yaml', 'tsconfig.json'),
      },
      {
        install: 'pnpm install --frozen-lockfile',
        test: 'pnpm test',
        lint: 'pnpm lint',
        typecheck: 'pnpm tsc --noEmit',
      },
    ],
    [
      "npm's placeholder script",
      { 'package.json': json({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) },
      { install: 'npm install' },
    ],
    [
      'modern Yarn',
      { 'package.json': json({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' },
      { install: 'yarn install --immutable' },
    ],
    ['a broken manifest', { 'package.json': '{ "scripts": ' }, {}],
    ['Go without tests', filesNamed('go.mod', 'a.go'), { install: 'go mod download' }],
    [
      'a Makefile over Go',
      { ...filesNamed('go.mod', 'a_test.go', '.golangci.yml'), Makefile: 'lint := no\r\ntest: build\r\n\tgo test\r\n' },
      { install: 'go mod download', test: 'make test', lint: 'golangci-lint run' },
    ],
    [
      'Poetry',
      { 'pyproject.toml': '[tool.poetry]\n[tool.pytest.ini_options]\n[tool.mypy]\n# ruff = "*"\n' },
      { install: 'poetry install', test: 'poetry run pytest', typecheck: 'poetry run mypy .' },
    ],
    [
      'Cargo',
      { 'Cargo.toml': '[workspace]\n', '.gitlab-ci.yml': 'script: cargo clippy' },
      {
        install: 'cargo fetch',
        test: 'cargo test --workspace',
        lint: 'cargo clippy --workspace',
        typecheck: 'cargo check --workspace',
      },
    ],
    ['Gradle', filesNamed('build.gradle.kts', 'gradlew'), { test: './gradlew test' }],
    ['Ruby', filesNamed('Gemfile', 'spec/a_spec.rb'), { install: 'bundle install', test: 'bundle exec rspec' }],
    [
      'PHP',
      { 'composer.json': '{}', 'phpunit.xml.dist': '' },
      { install: 'composer install', test: 'vendor/bin/phpunit' },
    ],
    [
      '.NET',
      filesNamed('Shop.sln', 'Shop.Tests/Shop.Tests.csproj'),
      { install: 'dotnet restore', test: 'dotnet test' },
    ],
    ['Elixir', filesNamed('mix.exs'), { install: 'mix deps.get', test: 'mix test' }],
    [
      'projects below the root',
      { 'api/go.mod': '', 'web/package.json': '{}', 'a;b/go.mod': '' },
      { install: '(cd api && go mod download) && (cd web && npm install)' },
    ],
  ])('reads %s', async (_, files, build) => {
    expect((await scanOf(files)).build).toEqual(build);
  });
});

describe('modules', () => {
  const modulesOf = async (...paths) => (await scanOf(filesNamed(...paths))).modules.map(({ path }) => path);

  it('takes packages and main folders, but no tests, examples or scripts', async () => {
    const aside = ['examples/a/package.json', 'examples/a/a.js', 'test/a.js', 'scripts/a.js'];
    expect(
      await modulesOf('tools/cli/package.json', 'tools/cli/src/a.js', 'lib/a.js', 'lib/deep/b.js', ...aside),
    ).toEqual(['lib', 'tools/cli']);
  });

  it('looks inside a folder that holds most of the code', async () => {
    const base = 'src/main/java/com/example';
    expect(await modulesOf(...many(`${base}/cart`, 12, 'java'), ...many(`${base}/user`, 12, 'java'))).toEqual([
      `${base}/cart`,
      `${base}/user`,
    ]);
  });

  it('takes a flat repository as one module, and an empty one as none', async () => {
    expect([await modulesOf('main.go'), await modulesOf()]).toEqual([['.'], []]);
  });
});

describe('risk paths', () => {
  const risksOf = async (...paths) => (await scanOf(filesNamed(...paths))).risk_paths;

  it('names what exists', async () => {
    const paths = [
      'app/[org]/auth/login.ts',
      'db/migrate/1.sql',
      'src/JwtFilter.java',
      'infra/app.yml',
      'ops/net/main.tf',
    ];
    expect(await risksOf(...paths)).toEqual([
      'app/\\[org\\]/auth/**',
      'db/migrate/**',
      'infra/**',
      'ops/**/*.tf',
      'src/JwtFilter.java',
    ]);
  });

  it('leaves out tests, docs, examples, translations and look-alikes', async () => {
    const aside = ['tests/auth/a.py', 'src/auth_test.go', 'docs/auth/a.js', 'examples/auth/a.go', 'vendor/crypto/a.go'];
    expect(await risksOf(...aside, 'src/author.go', 'locales/auth/en.json', 'security/README.md')).toEqual([]);
  });

  it('leaves out a name that covers the repository, but not what is risky inside it', async () => {
    expect(await risksOf(...many('payments/ui', 30), 'payments/auth/a.go')).toEqual(['payments/auth/**']);
  });

  it('joins folders of one name, unless that would reach a test', async () => {
    const apps = ['a', 'b', 'c'].map((app) => `${app}/migrations/1.py`);
    expect(await risksOf(...apps)).toEqual(['**/migrations/**']);
    expect(await risksOf(...apps, 'tests/migrations/1.py')).toHaveLength(3);
  });
});

it('finds docs, linters, scanners and CI', async () => {
  const { conventions, existing_tooling } = await scanOf({
    ...filesNamed(
      'docs/adr/1.md',
      'docs/api/a.md',
      'ops/runbooks/a.md',
      '.eslintrc.json',
      'src/black.py',
      'examples/.rubocop.yml',
    ),
    '.woodpecker/check.yml': 'commands: [semgrep ci]\n# snyk test\n',
  });
  expect(conventions.docs).toEqual({ guides: 'docs/', adr: 'docs/adr/', api: 'docs/api/', runbooks: 'ops/runbooks/' });
  expect(existing_tooling).toEqual({ linters: ['eslint'], sast: ['semgrep'], ci: 'woodpecker' });
});
