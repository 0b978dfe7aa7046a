import { createHash, timingSafeEqual } from 'node:crypto';
import type { RequestHandler } from 'express';

const digest = (text: string) => createHash('sha256').update(text).digest();

function tokenIn(header: string, acceptsBasic: boolean): string | undefined {
  const [, scheme = '', value = ''] = /^(\w+) +(.+)$/.exec(header) ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  if (scheme.toLowerCase() !== 'basic' || !acceptsBasic) return undefined;
  const pair = Buffer.from(value, 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1);
}

/**
 * With `Basic`, a browser may send the token as a password. It then does so for other sites' requests too, so that is
 * only for pages that change nothing.
 */
export function requireToken(token: string, scheme: 'Bearer' | 'Basic'): RequestHandler {
  const expected = digest(token);
  return (request, response, next) => {
    const given = tokenIn(request.headers.authorization ?? '', scheme === 'Basic');
    if (given !== undefined && timingSafeEqual(digest(given), expected)) {
      next();
      return;
    }
    response.status(401).set('WWW-Authenticate', `${scheme} realm="pragent"`);
    response.json({ error: "the token is missing or wrong; send the server's token as Authorization: Bearer TOKEN" });
  };
}
