import { ReviewError, type Environment } from '@pragent/domain';
import type { ForgeType, PullRequestAddress, RepositoryAddress } from '../connection';
import { ciOfPlatform, runningCi } from './ci-systems';
import { apiUrlOf, typeOfHost } from './hosts';
import { readPullRequestUrl, readRepositoryUrl, type Place } from './read-url';

interface Clues {
  /** Overrides the type that the address or the CI system suggests. */
  readonly platform?: ForgeType;
  readonly env: Environment;
}

const LOCAL_REVIEW = 'review a branch with --base REV or --local';

const usage = (message: string): ReviewError => new ReviewError('usage', message);

function addressOf({ type: told, webUrl, apiUrl, repo }: Place, platform?: ForgeType): RepositoryAddress | undefined {
  const type = platform ?? told ?? typeOfHost(webUrl);
  return type && { type, webUrl, repo, apiUrl: (type === told ? apiUrl : undefined) ?? apiUrlOf(type, webUrl) };
}

/** The message leaves the URL out, because one that we cannot read may hold a password. */
function fromUrl(url: string, { platform, env }: Clues): Place & { readonly number: number } {
  const place = readPullRequestUrl(url.trim(), { env, platform, ciForge: runningCi(env)?.place(env, platform) });
  if (place) return place;
  const shapes = 'https://HOST/OWNER/REPO/pull/7, …/pulls/7 or …/-/merge_requests/7';
  throw usage(`--pr is not the address of a pull request; write it as ${shapes}`);
}

async function fromCi({ platform, env }: Clues): Promise<Place & { readonly number: number }> {
  const ci = runningCi(env) ?? ciOfPlatform(env, platform);
  if (!ci) throw usage(`no CI system names a pull request here; pass --pr URL, or ${LOCAL_REVIEW}`);

  const number = await ci.number(env);
  if (!number) {
    throw usage(
      `this ${ci.name} job is not for a pull request; run it on pull requests, pass --pr URL, or ${LOCAL_REVIEW}`,
    );
  }
  const place = ci.place(env, platform);
  if (!place) {
    throw usage(
      `found no GitHub, GitLab or Gitea repository in ${ci.needs}; pass on what ${ci.name} sets, or pass --pr URL`,
    );
  }
  return { ...place, number };
}

/** The pull request at `url`, or else the one that this CI job is for. Asks no server. */
export async function locatePullRequest({
  url,
  ...clues
}: Clues & { readonly url?: string }): Promise<PullRequestAddress> {
  const place = url === undefined ? await fromCi(clues) : fromUrl(url, clues);
  const address = addressOf(place, clues.platform);
  if (!address)
    throw usage(`cannot tell which kind of forge ${place.webUrl} is; pass --platform github, gitlab or gitea`);
  return { ...address, number: place.number };
}

/** The repository of this CI job, or else that of a git remote, if the type of its forge can be told. */
export function locateRepository({
  platform,
  env,
  remoteUrl,
}: Clues & { readonly remoteUrl?: string }): RepositoryAddress | undefined {
  const place = runningCi(env)?.place(env, platform) ?? readRepositoryUrl(remoteUrl?.trim(), { env, platform });
  return place && addressOf(place, platform);
}
