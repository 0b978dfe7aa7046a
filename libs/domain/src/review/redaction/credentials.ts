import { MIN_SECRET_LENGTH, REDACTED } from './encodings';

// A value may hold marks, where a known secret was only a part of it.
const VALUE = String.raw`([\w.~+/=%-]*(?:\[redacted\][\w.~+/=%-]*)*)`;
const KEY_NAME = String.raw`(?:(?:x-)?api[_-]?)?key|(?:(?:access|api|auth|id|job|private|refresh)[_-]?)?token|(?:client_)?secret|password|sig|signature|x-amz-(?:credential|security-token|signature)`;

const AUTHORIZATION = new RegExp(String.raw`(\bauthorization[\\"': =]{1,8}(?:bearer|basic|token) +)${VALUE}`, 'gi');
const BEARER = new RegExp(String.raw`(\bbearer[ \t]+)(?!bearer[ \t])${VALUE}`, 'gi');
const QUERY_KEY = new RegExp(String.raw`((?:\?|(?<!&)&(?:amp;)?)(?:${KEY_NAME})=)${VALUE}`, 'gi');
const URL_USER = /(?<=:\/\/)[^\s/?#"'`<>]+(?=@)/g;

/** Stands for a value in code or documentation: `${token}`, `$TOKEN`, `{token}`, `%s`, `YOUR_TOKEN`, `***`. */
const PLACEHOLDER = /^(?:\$?\{|\$[A-Z_]+$|%[sv]$|[A-Z]+_[A-Z_]+$|\*+$)/;

const isValue = (value: string): boolean => value.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(value);

/** For places where a plain word is as likely as a credential, as in "Bearer authentication". */
const isToken = (value: string): boolean =>
  value.includes(REDACTED) || (isValue(value) && value.length >= (/\d/.test(value) ? 10 : 32));

function isLogin(user: string): boolean {
  const colon = user.indexOf(':');
  if (colon < 0) return isToken(user);
  const password = user.slice(colon + 1);
  return isToken(user.slice(0, colon)) || (password !== '' && !PLACEHOLDER.test(password));
}

const hideIf =
  (isSecret: (value: string) => boolean) =>
  (whole: string, lead: string, value: string): string => {
    const fullStop = value.endsWith('.') ? '.' : '';
    return isSecret(value.slice(0, value.length - fullStop.length)) ? lead + REDACTED + fullStop : whole;
  };

/** Hides credentials that nobody told us about, by where they stand. */
export const hideCredentials = (text: string): string =>
  text
    .replace(AUTHORIZATION, hideIf(isValue))
    .replace(BEARER, hideIf(isToken))
    .replace(QUERY_KEY, hideIf(isValue))
    .replace(URL_USER, (user) => (isLogin(user) ? REDACTED : user));
