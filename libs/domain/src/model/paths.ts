import { namesOf, type ChangedFile } from './change';
import { matcherFor, withContents, type PathTest } from './globs';
import { isSourcePath } from './languages';

export const DEFAULT_RISK_PATHS = ['**/auth/**', '**/migrations/**', 'infra/**', '**/*.tf'];

/** Files that steer agents, this reviewer or CI. No configuration makes them harmless, or prose. */
export const STEERING_PATHS: readonly string[] = [
  ...['AGENTS', 'CLAUDE', 'CONTEXT', 'GEMINI', 'SKILL'].map((name) => `${name}.md`),
  ...['pragent', 'claude', 'cursor', 'opencode', 'circleci', 'woodpecker', 'buildkite'].map((name) => `.${name}/**`),
  '.{github,gitea,forgejo}/{workflows,actions}/**',
  '.github/{copilot-instructions.md,instructions/**}',
  '.gitlab/ci/**',
  '.{gitlab-ci,woodpecker,drone}.{yml,yaml}',
  'Jenkinsfile',
  '**/.{claude,cursor}/**',
];

/** The pattern or the CI system that makes a file risky, under either of its names. */
export type RiskTest = (file: ChangedFile) => string | undefined;

export function riskTest(
  configured: readonly string[],
  ciSystemOf: (path: string) => string | undefined = () => undefined,
): RiskTest {
  const tests = [...STEERING_PATHS, ...configured].map((pattern) => ({
    pattern,
    matches: matcherFor(withContents([pattern]), { ignoreCase: true }),
  }));
  return (file) =>
    tests.find(({ matches }) => namesOf(file).some(matches))?.pattern ?? namesOf(file).map(ciSystemOf).find(Boolean);
}

const ENV_VARIANTS = '*.env.*';
export const DEFAULT_SENSITIVE_PATHS = ['*.env', ENV_VARIANTS, '*.pem', '*.key', '*.tfvars'];

/** The paths whose content no model may see. A rename does not change that, in either direction. */
export function sensitivePaths(patterns: readonly string[], change: readonly ChangedFile[]): PathTest {
  const matching = (some: readonly string[]) => matcherFor(withContents(some), { ignoreCase: true });
  const isListed = matching(patterns.filter((pattern) => pattern !== ENV_VARIANTS));
  // Only this pattern catches source code by accident, as in `vite.env.d.ts`.
  const isEnvVariant = matching(patterns.filter((pattern) => pattern === ENV_VARIANTS));
  const byName = (path: string) =>
    !/\.example$/i.test(path) && (isListed(path) || (isEnvVariant(path) && !isSourcePath(path)));

  const byRename = new Set(change.map(namesOf).flatMap((names) => (names.some(byName) ? names : [])));
  return (path) => byRename.has(path) || byName(path);
}

/** Files that speak to an agent, at any depth and in any letter case. */
export const isInstructionFile: PathTest = (path) => /(?:^|\/)(?:agents|claude|context)\.md$/i.test(path);
