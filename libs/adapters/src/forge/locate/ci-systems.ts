import { firstSet, type Environment } from '@pragent/domain';
import type { ForgeType } from '../connection';
import { readEventNumber } from './event-file';
import { webAddress } from './hosts';
import { asNumber, isRepoName, readPullRequestUrl, readRepositoryUrl, type Place } from './read-url';

export interface CiSystem {
  readonly name: string;
  /** The variables that `place` needs, for a message. */
  readonly needs: string;
  /** Variables in which the runner itself puts a token for its forge. */
  readonly jobTokens?: readonly string[];
  isRunning(env: Environment): boolean;
  /** The repository that the job is for: the target's, when the pull request comes from a fork. */
  place(env: Environment, platform?: ForgeType): Place | undefined;
  /** Nothing in a job that is not for a pull request. */
  number(env: Environment): Promise<number | undefined> | number | undefined;
}

const read = (env: Environment, ...names: string[]): string | undefined => firstSet(env, ...names)?.value;

function placeOf(type: ForgeType | undefined, web?: string, repo?: string, api?: string): Place | undefined {
  const webUrl = webAddress(web);
  return webUrl && repo && isRepoName(repo) ? { type, webUrl, repo, apiUrl: webAddress(api) } : undefined;
}

function actions(name: string, marker: string, type: ForgeType): CiSystem {
  const variable = (env: Environment, suffix: string) => read(env, `GITHUB_${suffix}`, `FORGEJO_${suffix}`);
  return {
    name,
    needs: 'GITHUB_SERVER_URL and GITHUB_REPOSITORY',
    jobTokens: type === 'gitea' ? ['FORGEJO_TOKEN', 'GITHUB_TOKEN'] : [],
    isRunning: (env) => read(env, marker) === 'true',
    place: (env) => placeOf(type, variable(env, 'SERVER_URL'), variable(env, 'REPOSITORY'), variable(env, 'API_URL')),
    number: readEventNumber,
  };
}

const WOODPECKER_FORGES = new Map<string | undefined, ForgeType>([
  ['github', 'github'],
  ['gitlab', 'gitlab'],
  ['gitea', 'gitea'],
  ['forgejo', 'gitea'],
]);

/** Drone names neither the forge nor its type, but the forge's address is what the link has before the name. */
function dronePlace(env: Environment): Place | undefined {
  const repo = read(env, 'DRONE_REPO');
  const link = webAddress(read(env, 'DRONE_REPO_LINK', 'DRONE_GIT_HTTP_URL'))?.replace(/\.git$/, '');
  if (!repo || !link?.toLowerCase().endsWith(`/${repo.toLowerCase()}`)) return undefined;
  const type = read(env, 'DRONE_COMMIT_REF')?.startsWith('refs/merge-requests/') ? 'gitlab' : undefined;
  return placeOf(type, link.slice(0, -repo.length), repo);
}

/** In order: each system also sets the variables of those after it that it imitates. */
const CI_SYSTEMS: readonly CiSystem[] = [
  actions('Forgejo Actions', 'FORGEJO_ACTIONS', 'gitea'),
  actions('Gitea Actions', 'GITEA_ACTIONS', 'gitea'),
  actions('GitHub Actions', 'GITHUB_ACTIONS', 'github'),
  {
    name: 'GitLab CI',
    needs: 'CI_SERVER_URL and CI_MERGE_REQUEST_PROJECT_PATH',
    isRunning: (env) => read(env, 'GITLAB_CI') === 'true',
    place(env) {
      const repo = read(env, 'CI_MERGE_REQUEST_PROJECT_PATH', 'CI_PROJECT_PATH');
      return placeOf('gitlab', read(env, 'CI_SERVER_URL'), repo, read(env, 'CI_API_V4_URL'));
    },
    number: (env) => asNumber(read(env, 'CI_MERGE_REQUEST_IID')),
  },
  {
    name: 'Woodpecker',
    needs: 'CI_FORGE_URL and CI_REPO',
    isRunning: (env) => read(env, 'CI') === 'woodpecker' || read(env, 'CI_SYSTEM_NAME') === 'woodpecker',
    place: (env) =>
      placeOf(WOODPECKER_FORGES.get(read(env, 'CI_FORGE_TYPE')), read(env, 'CI_FORGE_URL'), read(env, 'CI_REPO')),
    number: (env) => asNumber(read(env, 'CI_COMMIT_PULL_REQUEST')),
  },
  {
    name: 'Drone',
    needs: 'DRONE_REPO_LINK and DRONE_REPO',
    isRunning: (env) => read(env, 'DRONE') === 'true',
    place: dronePlace,
    number: (env) => asNumber(read(env, 'DRONE_PULL_REQUEST')),
  },
  {
    name: 'Jenkins',
    needs: 'CHANGE_URL or gitlabTargetRepoHttpUrl',
    isRunning: (env) => read(env, 'JENKINS_URL', 'gitlabMergeRequestIid') !== undefined,
    place: (env, platform) =>
      readPullRequestUrl(read(env, 'CHANGE_URL'), { env, platform }) ??
      readRepositoryUrl(read(env, 'gitlabTargetRepoHttpUrl'), { env, platform: 'gitlab' }),
    number: (env) => asNumber(read(env, 'CHANGE_ID', 'gitlabMergeRequestIid')),
  },
];

export const runningCi = (env: Environment): CiSystem | undefined => CI_SYSTEMS.find((ci) => ci.isRunning(env));

const OWN_CI = { github: 'GitHub Actions', gitlab: 'GitLab CI', gitea: 'Gitea Actions' };

/** A container inside a job may be given the pull request's variables, and not the one that names the system. */
export const ciOfPlatform = (env: Environment, platform?: ForgeType): CiSystem | undefined =>
  CI_SYSTEMS.find((ci) => platform && ci.name === OWN_CI[platform] && ci.place(env));

export function detectCi(env: Environment): { readonly name: string } | undefined {
  const ci = runningCi(env);
  return ci && { name: ci.name };
}
