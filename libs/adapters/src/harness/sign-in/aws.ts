import { BedrockRuntimeClient, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { getEndpointFromInstructions } from '@smithy/core/endpoints';
import { FetchHttpHandler } from '@smithy/fetch-http-handler';
import type { Signer } from './signer';

/** It asks for its credentials through this handler too. Its own knows no proxy. */
const settingsFor = (region: string | undefined) =>
  new BedrockRuntimeClient({ region, requestHandler: new FetchHttpHandler() }).config;

/** By Amazon's rules: its partitions, `AWS_USE_FIPS_ENDPOINT`, `AWS_ENDPOINT_URL` and the profile. */
export async function bedrockUrl(region: string | undefined): Promise<string> {
  const { url } = await getEndpointFromInstructions({}, ConverseStreamCommand, { ...settingsFor(region) });
  return url.href.replace(/\/$/, '');
}

/** Keys, a profile, single sign-on, web identity or the machine's role, in Amazon's order. */
export function createSigner(): Signer {
  let settings: ReturnType<typeof settingsFor> | undefined;
  return async ({ url, headers, body, region }) => {
    settings ??= settingsFor(region);
    const { protocol, hostname, host, pathname: path, searchParams } = new URL(url);
    const signed = { host, 'content-type': headers.get('content-type') ?? '' };
    const request = { method: 'POST', protocol, hostname, path, query: Object.fromEntries(searchParams), body };
    const signer = await settings.signer();
    const result = await signer.sign({ ...request, headers: signed }, { signingRegion: region });
    return Object.entries(result.headers).filter(([name]) => !(name in signed));
  };
}
