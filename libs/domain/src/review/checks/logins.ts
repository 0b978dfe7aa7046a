import type { SecretMatch } from '../../ports/secret-scanner';
import { isExampleToken, isPlaceholder, isThrowaway } from './placeholders';

const DATABASES = 'postgres(?:ql)?|mysqlx?|mariadb|mongodb|mssql|sqlserver|rediss?';
const SCHEME = String.raw`(?:(?<database>${DATABASES})|https?|ftps?|amqps?)(?:\+\w{1,20})?`;
const USER = String.raw`\$\{[^\s{}]{1,100}\}|[^\s:/?#"'\x60]{0,256}`;
/** In `http://host:8080?to=a@b.org` the colon starts a port. */
const PASSWORD = String.raw`(?!\d{2,5}[?#,;|)\]<\\])[^\s/"'\x60]{1,256}`;
const HOSTS = String.raw`[^\s/?"'\x60@]{0,256}`;
// The hosts are only looked at, so that a match never swallows the start of the next URL.
const LOGIN = new RegExp(`${SCHEME}://(?<user>${USER}):(?<password>${PASSWORD})@(?=(?<hosts>${HOSTS}))`, 'gi');

const SHORTEST_PASSWORD = 4;
const FORGE_TOKEN = /^(?:gh[a-z]_|github_pat_|glpat-)/;

/** Hosts where no real account is: this machine, names kept for examples, and names that ask to be replaced. */
const NOWHERE = [
  /^(?:127\.|0\.0\.0\.0|\[::1?\]|192\.0\.2\.|198\.51\.100\.|203\.0\.113\.|%2f)/,
  /(?:^|\.)(?:localhost|localdomain|test|invalid|example|example\.(?:com|net|org)|docker\.internal)$/,
  /(?:^|\.)(?:your[\w-]*|x{3,}|(?:my|some)[_-]?(?:host|domain|server|company)(?:name)?)(?:\.|$)/,
];
/** A name without a domain is a service of a compose file or a CI job, or a variable. */
const SERVICE = /^(?:[^.[]*(?:\.local)?|[$#%]?[{(<].*|\[[a-z_-]+\])$/;

function isDevelopmentHost(address: string): boolean {
  // What follows the name is a port, or the text around the URL.
  const [host = ''] =
    /^\[[^\]]*\]|^[$#%]?[{(<].*|^[\w.%$-]*[\w%]/.exec(address.toLowerCase().replace(/^tcp\(/, '')) ?? [];
  return NOWHERE.some((pattern) => pattern.test(host)) || (SERVICE.test(host) && !/prod|stag|live/.test(host));
}

function isSecret(user: string, password: string, hosts: string): boolean {
  if (password.length < SHORTEST_PASSWORD || isPlaceholder(password)) return false;
  // The sample account of Oracle's manuals, and of many since.
  if (user === 'scott' && password === 'tiger') return false;
  if (FORGE_TOKEN.test(password)) return !isExampleToken(password);
  if (/^(?:my|your)?_?user(?:name)?$/i.test(user) && isPlaceholder(password.replace(/1(?:234?)?$/, ''))) return false;
  // A strong password blocks even on localhost: it may be reached through a tunnel, or be in use elsewhere.
  const fallback = password.replace(/^\$\{\w+:?[-=](.*)\}$/, '$1');
  return !(hosts.split(',').every(isDevelopmentHost) && isThrowaway(fallback, user));
}

/** Passwords in URLs and connection strings, apart from placeholders and those of development set-ups. */
export function findLogins(text: string): SecretMatch[] {
  return [...text.matchAll(LOGIN)].flatMap(({ 0: whole, index, groups }) => {
    const { database, user = '', password = '', hosts = '' } = groups ?? {};
    // GitHub takes a token as the user, with this in place of a password.
    const isTokenFirst = password === 'x-oauth-basic';
    if (!isSecret(isTokenFirst ? '' : user, isTokenFirst ? user : password, hosts)) return [];
    const end = index + whole.length - 1;
    // A secret is redacted wherever it appears, so a password that may be a plain word counts only with its user.
    const secret = /\d/.test(password) ? password : `${user}:${password}`;
    return [{ start: end - secret.length, end, kind: database ? 'database password' : 'password in a URL' }];
  });
}
