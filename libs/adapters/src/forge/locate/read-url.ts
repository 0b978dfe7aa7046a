import type { Environment } from '@pragent/domain';
import type { ForgeType } from '../connection';
import { namedForges, originOf, typeOfHost, webAddress, type ForgeHint } from './hosts';

/** A repository on a forge whose type may still be unknown. */
export interface Place extends ForgeHint {
  readonly repo: string;
}

/** The first group is the repository's address. GitLab's `/-/` goes first because no group or project has that name. */
const PULL_REQUEST_SHAPES: readonly (readonly [ForgeType, RegExp])[] = [
  ['gitlab', /^((?:\/[^/]+){2,}?)\/-\/merge_requests\/(\d+)(?:[/.]|$)/],
  ['github', /^((?:\/[^/]+){2,}?)\/pull\/(\d+)(?:[/.]|$)/],
  ['gitea', /^((?:\/[^/]+){2,}?)\/pulls\/(\d+)(?:[/.]|$)/],
  ['gitlab', /^((?:\/[^/]+){2,}?)\/merge_requests\/(\d+)(?:[/.]|$)/],
];

/** A name goes into addresses, so it may hold nothing that could lead to another repository. */
export const isRepoName = (repo: string): boolean =>
  repo.length <= 500 && repo.includes('/') && repo.split('/').every((name) => /^(?!\.\.?$)[\w.+-]+$/.test(name));

export const asNumber = (text: string | undefined): number | undefined =>
  /^[1-9]\d{0,14}$/.test(text ?? '') ? Number(text) : undefined;

/**
 * Splits a repository's web address into forge and name. GitLab nests groups, so only a known forge can tell its
 * sub-path from a group; elsewhere the name is the last two parts.
 */
function splitAddress(
  url: string,
  known: readonly ForgeHint[],
  platform?: ForgeType,
  shape?: ForgeType,
): Place | undefined {
  const holders = known.filter(({ webUrl }) => url.startsWith(`${webUrl}/`));
  const type = platform ?? holders.find((forge) => forge.type)?.type ?? typeOfHost(url) ?? shape;
  const nests = type === 'gitlab' || type === undefined;
  const webUrl = nests ? (holders[0]?.webUrl ?? originOf(url)) : url.split('/').slice(0, -2).join('/');
  const repo = url.slice(webUrl.length + 1);
  if (!webUrl.startsWith(originOf(url)) || !isRepoName(repo)) return undefined;
  return {
    type,
    webUrl,
    repo,
    apiUrl: holders.find((forge) => forge.webUrl === webUrl && forge.type === type)?.apiUrl,
  };
}

export interface UrlContext {
  readonly env: Environment;
  readonly platform?: ForgeType;
  /** The forge of the CI job, if this is one. */
  readonly ciForge?: ForgeHint;
}

const knownForges = ({ env, ciForge }: UrlContext): ForgeHint[] => [...(ciForge ? [ciForge] : []), ...namedForges(env)];

export function readPullRequestUrl(
  text: string | undefined,
  context: UrlContext,
): (Place & { readonly number: number }) | undefined {
  const url = webAddress(text);
  if (!url) return undefined;
  const { origin, pathname } = new URL(url);
  for (const [shape, pattern] of PULL_REQUEST_SHAPES) {
    const [, path, digits] = pattern.exec(pathname) ?? [];
    const number = asNumber(digits);
    if (!path || !number) continue;
    const place = splitAddress(origin + path, knownForges(context), context.platform, shape);
    if (place) return { ...place, number };
  }
  return undefined;
}

/** An ssh address says nothing of the web server's scheme, port or sub-path, so a known forge on that host does. */
function sshAsWebAddress(text: string, known: readonly ForgeHint[]): string | undefined {
  const ssh = /^ssh:\/\/(?:[^@/]+@)?([\w.-]+)(?::\d+)?\/(.+)$/.exec(text);
  const [, sshHost, path] = ssh ?? /^(?:[^@/]+@)?([\w.-]+):\/?(?!\/)(.+)$/.exec(text) ?? [];
  if (!sshHost || !path) return undefined;
  const host = sshHost.toLowerCase().replace(/^(?:alt)?ssh\.(?=git(?:hub|lab)\.com$)/, '');
  const forge = known.find(({ webUrl }) => new URL(webUrl).hostname === host);
  return webAddress(`${forge?.webUrl ?? `https://${host}`}/${path}`);
}

/** Reads the address of a repository's page, or of a git remote over http(s) or ssh. */
export function readRepositoryUrl(text: string | undefined, context: UrlContext): Place | undefined {
  if (text === undefined) return undefined;
  const known = knownForges(context);
  const url = webAddress(text) ?? sshAsWebAddress(text, known);
  return url === undefined ? undefined : splitAddress(url.replace(/(\/\/.+\/.+)\.git$/, '$1'), known, context.platform);
}
