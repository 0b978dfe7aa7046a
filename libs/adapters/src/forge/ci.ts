import type { Environment } from '@pragent/domain';
import { FORGES, oneOf } from './connect';
import { isRepoName, type ForgeType } from './shared/connection';
import { asNumber, valueOf, type CiSystem } from './shared/descriptor';
import { readPullRequestUrl, readRepositoryUrl, webAddress, type RepositoryHint } from './urls';

const woodpecker: CiSystem = {
  name: 'Woodpecker',
  needs: 'CI_FORGE_URL and CI_REPO',
  isRunning: (env) => valueOf(env, 'CI') === 'woodpecker' || valueOf(env, 'CI_SYSTEM_NAME') === 'woodpecker',
  repository(env) {
    const named = valueOf(env, 'CI_FORGE_TYPE') ?? '';
    const forge = FORGES.find(({ type, ci }) => type === named || ci.aliases?.includes(named));
    return { type: forge?.type, webUrl: valueOf(env, 'CI_FORGE_URL'), repo: valueOf(env, 'CI_REPO') };
  },
  number: (env) => asNumber(valueOf(env, 'CI_COMMIT_PULL_REQUEST')),
};

const drone: CiSystem = {
  name: 'Drone',
  needs: 'DRONE_REPO_LINK and DRONE_REPO',
  isRunning: (env) => valueOf(env, 'DRONE') === 'true',
  // Drone names neither the forge nor its type, but the forge's address is what the link has before the name.
  repository(env) {
    const repo = valueOf(env, 'DRONE_REPO');
    const link = webAddress(valueOf(env, 'DRONE_REPO_LINK', 'DRONE_GIT_HTTP_URL'))?.replace(/\.git$/, '');
    if (!repo || !link?.toLowerCase().endsWith(`/${repo.toLowerCase()}`)) return undefined;
    const ref = valueOf(env, 'DRONE_COMMIT_REF');
    const forge = FORGES.find(({ ci }) => ci.ownRefPrefix && ref?.startsWith(ci.ownRefPrefix));
    return { type: forge?.type, webUrl: link.slice(0, -repo.length), repo };
  },
  number: (env) => asNumber(valueOf(env, 'DRONE_PULL_REQUEST')),
};

const PLUGINS = FORGES.flatMap(({ type, ci }) => (ci.jenkinsPlugin ? { type, ...ci.jenkinsPlugin } : []));
const PLUGIN_NUMBERS = PLUGINS.map(({ number }) => number);

const jenkins: CiSystem = {
  name: 'Jenkins',
  needs: oneOf(['CHANGE_URL', ...PLUGINS.map(({ repositoryUrl }) => repositoryUrl)]),
  isRunning: (env) => valueOf(env, 'JENKINS_URL', ...PLUGIN_NUMBERS) !== undefined,
  repository: (env, platform) =>
    readPullRequestUrl(valueOf(env, 'CHANGE_URL'), { env, platform }) ??
    PLUGINS.map((each) => readRepositoryUrl(valueOf(env, each.repositoryUrl), { env, platform: each.type })).find(
      Boolean,
    ),
  number: (env) => asNumber(valueOf(env, 'CHANGE_ID', ...PLUGIN_NUMBERS)),
};

const OWN_SYSTEMS = FORGES.flatMap(({ ci }) => ci.systems).sort((a, b) => Number(!a.imitates) - Number(!b.imitates));

/** Woodpecker also sets Drone's variables, so it goes first. */
export const runningCi = (env: Environment): CiSystem | undefined =>
  [...OWN_SYSTEMS, woodpecker, drone, jenkins].find((ci) => ci.isRunning(env));

/** Nothing where the job's variables are missing or unusable. */
export function repositoryOfJob(
  ci: CiSystem | undefined,
  env: Environment,
  platform?: ForgeType,
): RepositoryHint | undefined {
  const { type, repo, ...told } = ci?.repository(env, platform) ?? {};
  const webUrl = webAddress(told.webUrl);
  return webUrl && repo && isRepoName(repo) ? { type, webUrl, repo, apiUrl: webAddress(told.apiUrl) } : undefined;
}

export function detectCi(env: Environment): { readonly name: string } | undefined {
  const ci = runningCi(env);
  return ci && { name: ci.name };
}
