import { firstSet, readVariable, ReviewError, type Environment } from '@pragent/domain';
import type { ForgeType } from '../connection';

/** A forge, as far as something tells of it. */
export interface ForgeHint {
  readonly type?: ForgeType;
  readonly webUrl: string;
  readonly apiUrl?: string;
}

const PUBLIC_HOSTS = new Map<string, ForgeType>([
  ['github.com', 'github'],
  ['gitlab.com', 'gitlab'],
  ['gitea.com', 'gitea'],
  ['codeberg.org', 'gitea'],
]);

/** An http(s) address in one spelling: no credentials, query, fragment or final slash. */
export function webAddress(text: string | undefined): string | undefined {
  if (text === undefined || !/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, host, pathname } = new URL(text);
  const bare = host.replace(/^www\./, '');
  return (PUBLIC_HOSTS.has(bare) ? `https://${bare}` : origin) + pathname.replace(/\/+$/, '');
}

export const originOf = (url: string): string => new URL(url).origin;

export const publicTypeOf = (url: string): ForgeType | undefined => PUBLIC_HOSTS.get(new URL(url).host);

/** GitHub Enterprise Cloud with data residency. */
const isGitHubTenant = (url: string): boolean => new URL(url).host.endsWith('.ghe.com');

export const typeOfHost = (url: string): ForgeType | undefined => (isGitHubTenant(url) ? 'github' : publicTypeOf(url));

export function apiUrlOf(type: ForgeType, webUrl: string): string {
  if (type === 'gitlab') return `${webUrl}/api/v4`;
  if (type === 'gitea') return `${webUrl}/api/v1`;
  return typeOfHost(webUrl) === 'github' ? `https://api.${new URL(webUrl).host}` : `${webUrl}/api/v3`;
}

/** The forges that variables name. Only PRAGENT_FORGE_URL leaves the type open. */
export function namedForges(env: Environment): ForgeHint[] {
  const named = [
    [readVariable(env, 'FORGE_URL'), undefined],
    [firstSet(env, 'CI_SERVER_URL'), 'gitlab'],
    [firstSet(env, 'GITHUB_SERVER_URL'), 'github'],
    [firstSet(env, 'GH_HOST'), 'github'],
  ] as const;
  return named.flatMap(([variable, type]) => {
    if (!variable) return [];
    const webUrl = webAddress(variable.value.includes('://') ? variable.value : `https://${variable.value}`);
    if (webUrl) return [{ type, webUrl }];
    throw new ReviewError('usage', `${variable.name} is not a web address; write it as https://git.example.com`);
  });
}
