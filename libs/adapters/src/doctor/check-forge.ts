import { readVariable } from '@pragent/domain';
import {
  connectForge,
  detectCi,
  forgeToken,
  locatePullRequest,
  locateRepository,
  whyNoToken,
  type ForgeType,
} from '../forge';
import type { Runtime } from '../wiring/runtime';
import type { Checkup } from './diagnosis';

export interface ForgeClues {
  readonly url?: string;
  readonly platform?: ForgeType;
  readonly remoteUrl?: string;
}

/** Writes nothing to the forge. On a laptop a missing token is no problem, since a local review needs none. */
export async function checkForge(
  { url, platform, remoteUrl }: ForgeClues,
  runtime: Runtime,
  checkup: Checkup,
): Promise<void> {
  const { env, operator, signal } = runtime;
  const pullRequest = url === undefined ? undefined : await locatePullRequest({ url, platform, env });
  const address = pullRequest ?? locateRepository({ platform, env, remoteUrl });
  const ifMissing = (url ?? platform ?? detectCi(env)) ? 'problem' : 'warning';
  if (!address) {
    checkup.note('forge', ifMissing, 'No forge was found. To check one, pass --platform or --pr URL.');
    return;
  }
  const token = forgeToken(address, env, platform);
  if (!token) {
    checkup.note('forge', ifMissing, whyNoToken(address, env, platform));
    return;
  }

  const repository = await connectForge({
    ...address,
    token: token.value,
    retryDelayMs: operator.retryDelayMs,
    signal,
  });
  const { identity, checks } = await repository.checkAccess();
  checkup.note('forge', 'ok', `${token.name} is ${identity} on ${address.webUrl}/${address.repo}`);
  for (const { right, granted, fix } of checks) {
    if (granted === true) checkup.note('forge', 'ok', `It can ${right}`);
    else if (granted === false) checkup.note('forge', 'problem', `It cannot ${right}: ${fix}`);
    else checkup.note('forge', 'warning', `Whether it can ${right} shows only by trying. If it cannot: ${fix}`);
  }
  if (pullRequest) {
    await repository.pullRequest(pullRequest.number).readPullRequest();
    checkup.note('forge', 'ok', `Pull request ${pullRequest.number} can be read`);
  }
  if (!readVariable(env, 'STATE_KEY') && !operator.connection?.apiKey) {
    checkup.note(
      'forge',
      'warning',
      'Nothing signs the hidden block, so every push is reviewed whole. Set PRAGENT_STATE_KEY.',
    );
  }
}
