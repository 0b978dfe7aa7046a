import { createPrivateKey, sign, type KeyObject } from 'node:crypto';
import { ForgeError } from '@pragent/domain';
import type { Credentials } from '../hosting';

export type AppCredentials = Extract<Credentials, { appId: string }>;

const encoded = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

function rsaKeyIn(pem: string): KeyObject | undefined {
  try {
    const key = createPrivateKey(pem);
    return key.asymmetricKeyType === 'rsa' ? key : undefined;
  } catch {
    return undefined;
  }
}

/** Checks the key at once, and returns what makes the short-lived tokens by which the app itself signs in. */
export function appSigner({ appId, privateKey }: AppCredentials): () => string {
  const key = rsaKeyIn(privateKey);
  if (!key) {
    const fix = 'Give the whole .pem file that GitHub made, with its line breaks.';
    throw new ForgeError('unauthorized', `The private key of GitHub App ${appId} is not an RSA key. ${fix}`);
  }
  return () => {
    // GitHub allows ten minutes by its own clock, which may differ from ours either way.
    const now = Math.floor(Date.now() / 1000);
    const claims = `${encoded({ alg: 'RS256', typ: 'JWT' })}.${encoded({ iss: appId, iat: now - 60, exp: now + 540 })}`;
    return `${claims}.${sign('sha256', Buffer.from(claims), key).toString('base64url')}`;
  };
}
