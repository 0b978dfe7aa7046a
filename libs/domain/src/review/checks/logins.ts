import type { SecretMatch } from '../../ports/secret-scanner';
import { isDevelopmentHost } from './hosts';
import { isExampleToken, isPlaceholder, isThrowaway, looksGenerated } from './placeholders';

const schemes = (names: string) => new RegExp(String.raw`(?:${names})(?:\+\w+)?$`, 'i');
const DATABASE = schemes(
  'jdbc:.*|postgres(?:ql)?|postgis|mysql[x2]?|mariadb|mongodb|mssql|sqlserver|rediss?|valkeys?|clickhouse|' +
    'cockroachdb|oracle|db2|redshift|snowflake|trino|cassandra|couchbases?|neo4j|bolt',
);
const MESSAGING = schemes('(?:amqp|smtp|imap|pop3|ldap|mqtt|nats)s?');
const WEB = schemes('(?:http|ftp|rtsp|ws)s?|socks[45][ah]?');

/** JSON may escape the slashes. */
const SLASHES = String.raw`(?:\\{0,3}/){2}`;
const START = String.raw`:(?<slashes>${SLASHES})(?<=(?<scheme>(?:jdbc:)?[\w+]{1,40}):${SLASHES})`;
/** A match must never swallow the start of the next URL. So the hosts, too, are only looked at. */
const SAME_URL = `(?!:${SLASHES})`;
const HOSTS = String.raw`(?=(?<hosts>[^\s/?"'\x60@]{0,256}))`;
const USER = String.raw`\$\{[^\s{}]{1,100}\}|[^\s:/?#"'\x60]{0,256}`;
const PASSWORD = String.raw`[^\s/"'\x60]{1,256}|(?:${SAME_URL}[^\s@"'\x60]){1,256}`;
const LOGIN = new RegExp(`${START}(?<user>${USER}):(?<password>${PASSWORD})@${HOSTS}`, 'gi');
const PARAMETER = new RegExp(
  String.raw`${START}${HOSTS}(?:${SAME_URL}[^\s"'\x60]){0,500}?[?&;](?<name>(?:password|passwd|pwd)=)` +
    String.raw`(?<password>(?:(?!</)[^\s&;"'\x60\\]){1,256})(?<![.,)\]])`,
  'gi',
);

const SHORTEST_PASSWORD = 4;
const FORGE_TOKEN = /^(?:gh[a-z]_|github_pat_|glpat-)/;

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

const PORT = /^\d{2,5}[?#,;|)\]<\\]/;
/** Before a path, the port may also be a variable or a word for one. */
const PORT_BEFORE_PATH = /^(?:\d{0,5}(?![a-z\d])|[a-z_]*port)/i;
const QUERY_OR_LIST = /[?&;][\w.-]+=|[,|<]/;
const VERSION = /^(?:sha\d+:|v?\d+(?:\.\d+){0,2}(?![\d.]))/;

/** Whether the colon and the `@` belong to something else, as in `host:8080/lib@2` or `docker://node:22@sha256:…`. */
function isAddress(scheme: string, user: string, password: string, hosts: string): boolean {
  const hasPath = password.includes('/');
  const isService = DATABASE.test(scheme) || MESSAGING.test(scheme);
  if (!isService && !WEB.test(scheme) && (VERSION.test(hosts) || !looksGenerated(password))) return true;
  if ((hasPath ? PORT_BEFORE_PATH : PORT).test(password)) {
    return (hasPath && !isService) || QUERY_OR_LIST.test(password) || !looksGenerated(password);
  }
  return hasPath && (user.startsWith('[') || (!isService && (user.includes('.') || !looksGenerated(password))));
}

/** A regular expression escapes its slashes as JSON does. */
const PATTERN = /\[\^|\\[wdS]|[.\]][*+{]|\$\d$|\\\d$/;

function passwordsBeforeHosts(text: string): SecretMatch[] {
  return [...text.matchAll(LOGIN)].flatMap(({ 0: whole, index, groups }) => {
    const { scheme = '', slashes, user = '', password = '', hosts = '' } = groups ?? {};
    if (isAddress(scheme, user, password, hosts) || (slashes !== '//' && PATTERN.test(password))) return [];
    // GitHub takes a token as the user, with this in place of a password.
    const isTokenFirst = password === 'x-oauth-basic';
    if (!isSecret(isTokenFirst ? '' : user, isTokenFirst ? user : password, hosts)) return [];
    return [matchOf(scheme, `${user}:`, password, index + whole.length - 1)];
  });
}

/** A space or a quote cuts it short, as in `<your password>` or `${env("PW")}`. */
const START_OF_PLACEHOLDER = /^[$#%]?[{(<[]/;

/** Only a database's: in a link, `pwd=` is mostly meant to be shared. */
function passwordsInParameters(text: string): SecretMatch[] {
  return [...text.matchAll(PARAMETER)].flatMap(({ 0: whole, index, groups }) => {
    const { scheme = '', hosts = '', name = '', password = '' } = groups ?? {};
    if (!DATABASE.test(scheme) || (START_OF_PLACEHOLDER.test(password) && !looksGenerated(password))) return [];
    const [, user = ''] = /[?&;]user(?:name)?=([^&;]*)/i.exec(whole) ?? [];
    return isSecret(user, password, hosts) ? [matchOf(scheme, name, password, index + whole.length)] : [];
  });
}

/** A secret is redacted wherever it appears, so a password that may be a plain word counts only with what leads it. */
const matchOf = (scheme: string, lead: string, password: string, end: number): SecretMatch => ({
  start: end - password.length - (/\d/.test(password) ? 0 : lead.length),
  end,
  kind: DATABASE.test(scheme) ? 'database password' : 'password in a URL',
});

/** Passwords in URLs and connection strings, apart from placeholders and those of development set-ups. */
export const findLogins = (text: string): SecretMatch[] => [
  ...passwordsBeforeHosts(text),
  ...passwordsInParameters(text),
];
