import { baseName, isAside, type Profile } from '@pragent/domain';
import type { KnownForge } from '../../runtime/ports';
import { declarationsIn, folderOf, isTest, type RepoFiles } from './repo-files';

const ownCi = (forges: readonly KnownForge[]) =>
  forges.map(({ init }) => init).sort((a, b) => Number(!b.isCommonMirror) - Number(!a.isCommonMirror));

/** The systems that a team has to install come first, since a forge's own workflows often remain for a mirror. */
const ciPatterns = (forges: readonly KnownForge[]) => ({
  woodpecker: /^\.woodpecker(?:\/[^/]+)?\.ya?ml$/,
  drone: /^\.drone\.(?:ya?ml|star|jsonnet)$/,
  jenkins: /^Jenkinsfile$/,
  ...Object.fromEntries(ownCi(forges).map(({ ciName, ciFiles }) => [ciName, ciFiles])),
  circleci: /^\.circleci\/config\.ya?ml$/,
  buildkite: /^\.buildkite\/[^/]+\.ya?ml$/,
  'azure-pipelines': /^azure-pipelines\.ya?ml$/,
  travis: /^\.travis\.yml$/,
});

/** Each tool is known by the name of its config file, or by a mention in a manifest, a hook or a CI job. */
type Signs = Readonly<Record<string, string>>;

const LINTERS: Signs = {
  eslint: 'eslint(?:rc)?',
  biome: 'biome(?:js)?',
  oxlint: 'oxlint(?:rc)?',
  prettier: 'prettier(?:rc)?',
  stylelint: 'stylelint(?:rc)?',
  'golangci-lint': 'golangci',
  staticcheck: 'staticcheck',
  ruff: 'ruff',
  flake8: 'flake8',
  pylint: 'pylint(?:rc)?',
  black: 'tool\\.black|psf/black',
  mypy: 'mypy',
  pyright: '(?:based)?pyright(?:config)?',
  clippy: 'clippy',
  rustfmt: 'rustfmt|cargo fmt',
  checkstyle: 'checkstyle',
  spotbugs: 'spotbugs',
  spotless: 'spotless',
  ktlint: 'ktlint',
  detekt: 'detekt',
  rubocop: 'rubocop',
  phpstan: 'phpstan',
  'php-cs-fixer': 'php-cs-fixer',
  credo: 'credo',
  swiftlint: 'swiftlint',
  'clang-tidy': 'clang-tidy',
  'clang-format': 'clang-format',
  shellcheck: 'shellcheck(?:rc)?',
  hadolint: 'hadolint',
  tflint: 'tflint',
  markdownlint: 'markdownlint',
};

const SAST: Signs = {
  codeql: 'codeql-action/(?:init|analyze)',
  semgrep: 'semgrep(?:ignore)?',
  sonarqube: 'sonar-project|sonar-scanner|sonar(?:qube|cloud)',
  snyk: 'snyk',
  'gitlab-sast': '(?:Security|Jobs)/SAST',
  gosec: 'gosec',
  bandit: 'bandit',
  brakeman: 'brakeman',
  trivy: 'trivy(?:ignore)?',
  checkov: 'checkov',
  gitleaks: 'gitleaks',
};

const DECLARES_TOOLS =
  /^(?:(?:package|composer)\.json|(?:Cargo|pyproject)\.toml|(?:setup|tox)\.(?:cfg|ini)|requirements.*\.txt|pom\.xml|build\.gradle(?:\.kts)?|Gemfile|mix\.exs|Makefile|\.pre-commit-config\.yaml)$/;
const CONFIG_FILE = /^\.|\.config\.\w+$|\.(?:jsonc?|ya?ml|toml|ini|conf|xml|neon|dist|properties)$|rc$/;
const MAX_FILES_READ = 100;

const ciFilesOf = ({ paths }: RepoFiles, pattern: RegExp) => paths.filter((path) => pattern.test(path));

export const ciSystemsOf = (repo: RepoFiles, forges: readonly KnownForge[]): string[] =>
  Object.entries(ciPatterns(forges)).flatMap(([name, pattern]) => (ciFilesOf(repo, pattern).length > 0 ? name : []));

export const ciDefinitions = (repo: RepoFiles, forges: readonly KnownForge[]): Promise<string> =>
  declarationsIn(
    repo,
    Object.values(ciPatterns(forges)).flatMap((pattern) => ciFilesOf(repo, pattern).slice(0, MAX_FILES_READ)),
  );

export async function scanTooling(
  repo: RepoFiles,
  forges: readonly KnownForge[],
): Promise<Profile['existing_tooling']> {
  const nearRoot = repo.paths.filter(
    (path) => path.split('/').length <= 3 && !isAside(path) && !isTest(`${folderOf(path)}/`),
  );
  const manifests = nearRoot
    .filter((path) => DECLARES_TOOLS.test(baseName(path)))
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_FILES_READ);
  const evidence = [
    ...nearRoot.map(baseName).filter((name) => CONFIG_FILE.test(name)),
    await declarationsIn(repo, manifests),
    await ciDefinitions(repo, forges),
  ].join('\n');

  const present = (signs: Signs) =>
    Object.entries(signs).flatMap(([name, sign]) => (new RegExp(`\\b(?:${sign})\\b`).test(evidence) ? name : []));
  const ci = ciSystemsOf(repo, forges);
  return { linters: present(LINTERS), sast: present(SAST), ci: ci.length > 1 ? ci : ci[0] };
}
