import { firstSet, type Environment, type Variable } from '@pragent/domain';
import { repositoryOfJob, runningCi } from './ci';
import { descriptorOf, FORGES } from './connect';
import { valueOf } from './shared/descriptor';
import { originOf, type ForgeType, type RepositoryAddress } from './shared/connection';
import { namedForges, typeOfHost } from './urls';

type ForgeAddress = Pick<RepositoryAddress, 'type' | 'webUrl'>;

/** The variables whose token may go to a forge, or why none may. */
type Permission = { readonly variables: readonly string[] } | { readonly refusal: string };

function permissionFor({ type, webUrl }: ForgeAddress, env: Environment, platform?: ForgeType): Permission {
  const { urls, token } = descriptorOf(type);
  const { variable, isCommonlySet } = token;
  const { origin, host } = new URL(webUrl);
  const ci = runningCi(env);
  const job = repositoryOfJob(ci, env, platform);
  const jobTokens = ci?.jobTokens ?? [];
  if (job && originOf(job.webUrl) === origin) return { variables: [variable, ...jobTokens] };

  const jobType = job && (job.type ?? typeOfHost(job.webUrl) ?? type);
  if (jobType === type || jobTokens.includes(variable)) {
    return { refusal: `${variable} belongs to this CI job's own forge, and is not sent to ${origin}` };
  }

  const named = namedForges(env).filter((forge) => (forge.type ?? type) === type);
  const isNamed = named.some((forge) => originOf(forge.webUrl) === origin);
  // A token that is commonly set is for the public host. Any other has no usual home, until a variable gives it one.
  const isChosen = !job && (isCommonlySet ? platform === type : named.length === 0);
  const isHome = urls.publicHosts.includes(host) && (isCommonlySet === true || named.length === 0);
  if (isNamed || isChosen || isHome) return { variables: [variable] };
  return { refusal: `${variable} is not sent to ${origin}; if it belongs there, set PRAGENT_FORGE_URL=${webUrl}` };
}

/** The token that may be sent to this forge. `platform` is the `--platform` flag, which vouches for a host. */
export function forgeToken(address: ForgeAddress, env: Environment, platform?: ForgeType): Variable | undefined {
  const permission = permissionFor(address, env, platform);
  return 'variables' in permission ? firstSet(env, ...permission.variables) : undefined;
}

/** One line for the user, when `forgeToken` gives none. */
export function whyNoToken(address: ForgeAddress, env: Environment, platform?: ForgeType): string {
  const permission = permissionFor(address, env, platform);
  if ('refusal' in permission) return permission.refusal;
  return `${descriptorOf(address.type).token.variable} is not set; set it to a token for ${address.webUrl}`;
}

/** Every forge token in the environment, in use or not. */
export const forgeSecrets = (env: Environment): string[] =>
  FORGES.flatMap(({ token }) => [token.variable, ...(token.otherSecrets ?? [])]).flatMap(
    (name) => valueOf(env, name) ?? [],
  );
