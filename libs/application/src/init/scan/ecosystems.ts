import { parseJson } from '@pragent/domain';
import * as z from 'zod';
import { declarationsIn } from './repo-files';

export const STEPS = ['install', 'test', 'lint', 'typecheck'] as const;

export type Commands = Partial<Record<(typeof STEPS)[number], string | false>>;

/** One folder, with paths that start from it. */
export interface Project {
  readonly paths: readonly string[];
  readonly has: (path: string) => boolean;
  readonly text: (path: string) => Promise<string>;
  /** Of the whole repository. */
  readonly linters: readonly string[];
}

/** The commands that a project declares, or `undefined` when it is not of this kind. */
type Ecosystem = (project: Project) => Promise<Commands | undefined> | Commands | undefined;

/** What people call each step, in a script or a target. */
const NAMES = {
  install: ['install-deps', 'deps', 'bootstrap', 'setup'],
  test: ['test', 'tests', 'test:unit', 'unit'],
  lint: ['lint', 'lint:check'],
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types', 'check:ts', 'test:types', 'tsc'],
};

function named(declared: readonly string[], runner: string): Commands {
  const commandFor = (names: readonly string[]) => {
    const name = names.find((each) => declared.includes(each));
    return name !== undefined && `${runner} ${name}`;
  };
  return Object.fromEntries(STEPS.map((step) => [step, commandFor(NAMES[step])]));
}

const anyFile = ({ paths }: Project, pattern: RegExp) => paths.some((path) => pattern.test(path));

const table = z.record(z.string(), z.unknown()).catch({});
const jsonManifest = z
  .object({ scripts: table, dependencies: table, devDependencies: table, packageManager: z.string().catch('') })
  .optional()
  .catch(undefined);

/** A manifest that does not parse declares nothing. */
const readJson = async ({ text }: Project, path: string) => jsonManifest.parse(parseJson(await text(path)));

const NODE_LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};

const node: Ecosystem = async (project) => {
  const manifest = await readJson(project, 'package.json');
  if (!manifest) return undefined;
  const { scripts, dependencies, devDependencies, packageManager } = manifest;
  const managers = Object.entries(NODE_LOCKFILES);
  const [manager, lockfiles] = managers.find(([name]) => packageManager.startsWith(`${name}@`)) ??
    managers.find(([, files]) => files.some(project.has)) ?? [project.has('pnpm-workspace.yaml') ? 'pnpm' : 'npm', []];

  const isModernYarn = manager === 'yarn' && (project.has('.yarnrc.yml') || /^yarn@[2-9]/.test(packageManager));
  const frozen = manager === 'npm' ? 'ci' : `install ${isModernYarn ? '--immutable' : '--frozen-lockfile'}`;
  // `npm init` writes a test script that only fails.
  const real = Object.keys(scripts).filter((name) => !String(scripts[name]).includes('no test specified'));
  const { test, lint, typecheck } = named(real, manager === 'npm' || manager === 'bun' ? `${manager} run` : manager);
  const tool = (name: string, config: RegExp, command: string) =>
    (name in dependencies || name in devDependencies) &&
    anyFile(project, config) &&
    `${manager === 'npm' ? 'npx' : manager} ${command}`;
  return {
    install: `${manager} ${lockfiles.some(project.has) ? frozen : 'install'}`,
    test: test === 'npm run test' ? 'npm test' : test,
    lint: firstOf(lint, tool('eslint', /^eslint\.config\.|^\.eslintrc/, 'eslint .')),
    typecheck: firstOf(typecheck, tool('typescript', /^tsconfig\.json$/, 'tsc --noEmit')),
  };
};

const python: Ecosystem = async (project) => {
  const { has, paths } = project;
  const files = paths.filter((path) =>
    /^(?:pyproject\.toml|Pipfile|setup\.(?:py|cfg)|requirements[^/]*\.txt)$/.test(path),
  );
  if (files.length === 0) return undefined;
  const declared = await declarationsIn(project, files);
  const uses = (tool: string, ...own: string[]) => own.some(has) || new RegExp(`\\b${tool}\\b`).test(declared);

  const manager = ['uv', 'poetry', 'pdm'].find((name) => uses(`tool\\.${name}`, `${name}.lock`));
  const runner = manager ?? (has('Pipfile') ? 'pipenv' : undefined);
  const run = (command: string | false) => command && (runner ? `${runner} run ${command}` : command);
  const isPackage = has('setup.py') || /^\[(?:project|build-system)\]/m.test(declared);
  return {
    install: runner
      ? `${runner} ${runner === 'uv' ? 'sync' : 'install'}`
      : firstOf(has('requirements.txt') && 'pip install -r requirements.txt', isPackage && 'pip install -e .'),
    test: run(
      firstOf(
        uses('pytest', 'pytest.ini', 'conftest.py') && 'pytest',
        has('manage.py') && 'python manage.py test',
        has('tox.ini') && 'tox',
      ),
    ),
    lint: run(firstOf(uses('ruff', 'ruff.toml', '.ruff.toml') && 'ruff check', uses('flake8', '.flake8') && 'flake8')),
    typecheck: run(firstOf(uses('mypy', 'mypy.ini') && 'mypy .', uses('pyright', 'pyrightconfig.json') && 'pyright')),
  };
};

const go: Ecosystem = (project) =>
  project.has('go.mod')
    ? {
        install: 'go mod download',
        test: anyFile(project, /_test\.go$/) && 'go test ./...',
        lint: project.linters.includes('golangci-lint') && 'golangci-lint run',
      }
    : undefined;

const rust: Ecosystem = async ({ has, text, linters }) => {
  if (!has('Cargo.toml')) return undefined;
  const scope = /^\[workspace[\].]/m.test(await text('Cargo.toml')) ? ' --workspace' : '';
  return {
    install: `cargo fetch${has('Cargo.lock') ? ' --locked' : ''}`,
    test: `cargo test${scope}`,
    lint: linters.includes('clippy') && `cargo clippy${scope}`,
    typecheck: `cargo check${scope}`,
  };
};

const jvm: Ecosystem = async ({ has, text }) => {
  if (has('pom.xml')) {
    const [maven, pom] = [has('mvnw') ? './mvnw' : 'mvn', await text('pom.xml')];
    const plugin = ['spotless', 'checkstyle'].find((name) => new RegExp(`${name}(?:-maven)?-plugin`).test(pom));
    return { test: `${maven} test`, lint: plugin !== undefined && `${maven} ${plugin}:check` };
  }
  const isGradle = ['build', 'settings'].some((name) => has(`${name}.gradle`) || has(`${name}.gradle.kts`));
  if (isGradle) return { test: `${has('gradlew') ? './gradlew' : 'gradle'} test` };
  return has('build.sbt') ? { test: 'sbt test' } : undefined;
};

const ruby: Ecosystem = (project) =>
  project.has('Gemfile')
    ? {
        install: 'bundle install',
        test: firstOf(
          anyFile(project, /^spec\/.*_spec\.rb$/) && 'bundle exec rspec',
          project.has('bin/rails') && anyFile(project, /^test\//) && 'bin/rails test',
        ),
        lint: project.has('.rubocop.yml') && 'bundle exec rubocop',
      }
    : undefined;

const php: Ecosystem = async (project) => {
  const manifest = await readJson(project, 'composer.json');
  if (!manifest) return undefined;
  const { test, lint } = named(Object.keys(manifest.scripts), 'composer');
  return {
    install: 'composer install',
    test: firstOf(test, anyFile(project, /^phpunit\.(?:dist\.)?xml/) && 'vendor/bin/phpunit'),
    lint,
    typecheck: anyFile(project, /^phpstan\.(?:dist\.)?neon/) && 'vendor/bin/phpstan analyse',
  };
};

const dotnet: Ecosystem = (project) =>
  anyFile(project, /^[^/]+\.(?:slnx?|(?:cs|fs|vb)proj)$/)
    ? { install: 'dotnet restore', test: anyFile(project, /Tests?\.\w\wproj$/) && 'dotnet test' }
    : undefined;

const elixir: Ecosystem = ({ has, linters }) =>
  has('mix.exs')
    ? { install: 'mix deps.get', test: 'mix test', lint: linters.includes('credo') && 'mix credo' }
    : undefined;

export const ECOSYSTEMS: readonly Ecosystem[] = [node, python, go, rust, jvm, ruby, php, dotnet, elixir];

const TASK_RUNNERS = [
  { runner: 'make', files: ['GNUmakefile', 'Makefile', 'makefile'], target: /^([\w-]+)[ \t]*:(?![:=])/gm },
  { runner: 'just', files: ['justfile', 'Justfile', '.justfile'], target: /^@?([\w-]+)(?: [^:\n]*)?:(?!=)/gm },
  { runner: 'task', files: ['Taskfile.yml', 'Taskfile.yaml'], target: /^(?: {2}| {4})([\w:-]+):$/gm },
];

/** The targets of a Makefile or the like. */
export async function taskCommands(project: Project): Promise<Commands[]> {
  return Promise.all(
    TASK_RUNNERS.map(async ({ runner, files, target }) => {
      const text = await declarationsIn(project, files);
      const targets = [...text.matchAll(target)].flatMap(([, name]) => name ?? []);
      // In a Taskfile `deps` is also a key of every task.
      return named(runner === 'task' ? targets.filter((name) => name !== 'deps') : targets, runner);
    }),
  );
}

export const firstOf = (...commands: readonly (string | false | undefined)[]): string | false =>
  commands.find(Boolean) ?? false;
