import { matcherFor, type PathTest } from './globs';

export const DEFAULT_RISK_PATHS = ['**/auth/**', '**/migrations/**', 'infra/**', '**/*.tf'];

/** Files that steer agents, this reviewer or CI. No configuration makes them harmless. */
const STEERING_PATHS = [
  '{AGENTS,CLAUDE,CONTEXT,GEMINI}.md',
  '.{pragent,claude,cursor,opencode,circleci,woodpecker,buildkite}/**',
  '.{github,gitea,forgejo}/{workflows,actions}/**',
  '.github/copilot-instructions.md',
  '.gitlab/ci/**',
  '.{gitlab-ci,woodpecker,drone}.{yml,yaml}',
  'Jenkinsfile',
];

export const riskPaths = (configured: readonly string[]): PathTest =>
  matcherFor([...STEERING_PATHS, ...configured], { ignoreCase: true });
