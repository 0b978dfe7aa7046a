import { namesOf, type ChangedFile } from './changed-file';
import { matcherFor, withContents } from './globs';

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
];

/** The pattern that makes a file risky, under either of its names. */
export type RiskTest = (file: ChangedFile) => string | undefined;

export function riskTest(configured: readonly string[]): RiskTest {
  const tests = [...STEERING_PATHS, ...configured].map((pattern) => ({
    pattern,
    matches: matcherFor(withContents([pattern]), { ignoreCase: true }),
  }));
  return (file) => tests.find(({ matches }) => namesOf(file).some(matches))?.pattern;
}
