import { firstSet, type Environment, type Variable } from '@pragent/domain';
import type { ForgeType, RepositoryAddress } from '../connection';
import { runningCi } from './ci-systems';
import { namedForges, originOf, publicTypeOf, typeOfHost } from './hosts';

const TOKEN_VARIABLES = { github: 'GITHUB_TOKEN', gitlab: 'GITLAB_TOKEN', gitea: 'GITEA_TOKEN' } as const;

export const tokenVariable = (type: ForgeType): string => TOKEN_VARIABLES[type];

type Forge = Pick<RepositoryAddress, 'type' | 'webUrl'>;

/** The variables whose token may go to a forge, or why none may. */
type Permission = { readonly variables: readonly string[] } | { readonly refusal: string };

function permissionFor({ type, webUrl }: Forge, env: Environment, platform?: ForgeType): Permission {
  const origin = originOf(webUrl);
  const variable = tokenVariable(type);
  const ci = runningCi(env);
  const job = ci?.place(env, platform);
  const jobTokens = ci?.jobTokens ?? [];
  if (job && originOf(job.webUrl) === origin) return { variables: [variable, ...jobTokens] };

  const jobType = job && (job.type ?? typeOfHost(job.webUrl) ?? type);
  if (jobType === type || jobTokens.includes(variable)) {
    return { refusal: `${variable} belongs to this CI job's own forge, and is not sent to ${origin}` };
  }

  const named = namedForges(env).filter((forge) => (forge.type ?? type) === type);
  const isNamed = named.some((forge) => originOf(forge.webUrl) === origin);
  // GITHUB_TOKEN is commonly set, for github.com. The other two have no usual home, until a variable gives them one.
  const isChosen = !job && (type === 'github' ? platform === type : named.length === 0);
  const isHome = publicTypeOf(webUrl) === type && (type === 'github' || named.length === 0);
  if (isNamed || isChosen || isHome) return { variables: [variable] };
  return { refusal: `${variable} is not sent to ${origin}; if it belongs there, set PRAGENT_FORGE_URL=${webUrl}` };
}

/** The token that may be sent to this forge. `platform` is the `--platform` flag, which vouches for a GitHub host. */
export function forgeToken(address: Forge, env: Environment, platform?: ForgeType): Variable | undefined {
  const permission = permissionFor(address, env, platform);
  return 'variables' in permission ? firstSet(env, ...permission.variables) : undefined;
}

/** One line for the user, when `forgeToken` gives none. */
export function whyNoToken(address: Forge, env: Environment, platform?: ForgeType): string {
  const permission = permissionFor(address, env, platform);
  const variable = tokenVariable(address.type);
  return 'refusal' in permission
    ? permission.refusal
    : `${variable} is not set; set it to a token for ${address.webUrl}`;
}

/** Every forge token in the environment, in use or not. */
export const forgeSecrets = (env: Environment): string[] =>
  [...Object.values(TOKEN_VARIABLES), 'FORGEJO_TOKEN', 'CI_JOB_TOKEN'].flatMap(
    (name) => firstSet(env, name)?.value ?? [],
  );
