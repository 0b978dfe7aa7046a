/** Tells a value that stands in for a credential from one that could open something. */

const anyOf = (words: string) =>
  new RegExp(
    words
      .split(/\s+/)
      .sort((a, b) => b.length - a.length)
      .join('|'),
    'gi',
  );

/** Words that name a credential, or say that one was left out. */
const NOUNS = `password passwd pass pwd pw secret token key credentials changeme changeit replaceme placeholder example
  sample dummy fake test redacted hidden masked removed todo foo bar baz xxx
  contraseña contrasena senha passwort kennwort motdepasse mot_de_passe wachtwoord hasło пароль 密码 密碼 パスワード 비밀번호`;
const FILLERS = `your my some the a new own actual real db database user name admin root app api auth access personal
  change replace insert enter put with this me goes here ваш 你的`;
/** Passwords for a developer's own machine are also made of these. */
const DEVELOPMENT = 'dev local docker demo default guest insecure postgres mysql mongo';

const [NOUN, STAND_IN] = [anyOf(NOUNS), anyOf(`${NOUNS} ${FILLERS}`)];
const SIGN_OF_DEVELOPMENT = anyOf(`${NOUNS.replace(' pw ', ' _pw -pw ')} ${DEVELOPMENT} admin root`);
const KNOWN_WORD = anyOf(`${NOUNS} ${FILLERS.replace(' a ', ' ')} ${DEVELOPMENT}`);

/** A generator changes between letter cases and digits far more often than a person does, and forgets the vowels. */
function looksRandom(value: string): boolean {
  const rest = value.replace(KNOWN_WORD, ' ');
  const pieces = rest.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  return (
    (pieces.length >= 4 && pieces.join('').length < 3 * pieces.length) ||
    /[b-df-hj-np-tv-xz]{6}|\d{7}/i.test(rest.replace(/0?1234\d*|(.)\1{2,}/g, ' '))
  );
}

const ESCAPE = /\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4})/g;

/** For a value that may be no password at all, it takes more: both letter cases and a digit. */
export const looksGenerated = (value: string): boolean =>
  [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(value)) && looksRandom(value.replace(ESCAPE, ' '));

/** `${x}`, `{{ x }}`, `#{x}`, `$(x)`, `\(x)`, `%(x)s` and `<%= x %>`, anywhere in a value. */
const INTERPOLATION =
  /[$#%]\{[^{}]*\}|\{\{[^{}]*\}\}|\$\([^()]*\)|\\#?\((?:[^()]|\([^()]*\)){0,200}\)|%\(\w+\)s|<%[^<>]*%>/g;
/** `{x}`, `$X`, `$x`, `%s`, `%1$s`, `%X%`, `@x@` and `__X__`, as the whole value. */
const VARIABLE =
  /^(?:\{[^{}]*\}|(?:\$+(?:env:)?(?:[A-Z\d_]+|[A-Za-z_.]+\d?)){1,3}|%(?:\d\$)?[sv]|%[A-Za-z_]+%|@[A-Za-z_.]+@|__\w+__)$/;
/** `$this->x`, `$self->{x}` and `$config[x]`. */
const MEMBER = /^\$[A-Za-z_]+(?:\??->\w+(?:\(\))?|(?:->)?[[{]\$?\w+[\]}]){1,5}$/;
const BRACKETED = /^(?:<|&lt;|%3C|[[(«])(.*)(?:>|&gt;|%3E|[\])»])$/i;
const BLANKED = /^(?:[*.…•#?_x-]*|(.)\1+)$/i;
const INSTRUCTION = /^(?:your|insert|replace|enter)[_-]/i;

/** Whether nobody could take it for the credential itself, wherever it stands. */
export function isPlaceholder(written: string): boolean {
  // A shell's fallback is as much committed as a plain value.
  const value = written.replace(/\$\{\w+:?[-=]([^{}]+)\}/g, '$1');
  if (VARIABLE.test(value) || MEMBER.test(value) || BLANKED.test(value)) return true;
  // People fill in `<password>` and leave the brackets.
  const around = BRACKETED.exec(value)?.[1] ?? value.replace(INTERPOLATION, ' ');
  if (around !== value || INSTRUCTION.test(value)) return !looksRandom(around);
  const isVariableName = /^[A-Z]+(?:_[A-Z]+)+$/.test(value);
  return value.search(NOUN) >= 0 && (isVariableName || /^[_.:\] -]*$/.test(value.replace(STAND_IN, '')));
}

/** Not `product` or `producer`. */
export const PRODUCTION = /prod(?!uc(?!tion)|ig)/i;
const RESPELLED = /p[a@4][s$5]{2}w[o0]rd|[s$5][e3]cr[e3]t|ch[a@4]ng[e3]m[e3]|[a@4]dm[i1]n|r00t|t3st/gi;
const PLAIN_WORDS = /^[\p{Ll}\p{Lo}\p{M}]{0,14}(?:[_-][\p{Ll}\p{Lo}\p{M}]{1,10})?[_-]?\d*$/u;

/** Whether it is a password that people choose where nothing is at stake: `postgres`, `shop123`, `DevPassword1!`. */
export function isThrowaway(password: string, user: string): boolean {
  const spelled = password.replace(/%[\dA-F]{2}/gi, (code) => (code === '%40' ? '@' : '-'));
  const plain = spelled.replace(RESPELLED, 'password');
  const own = looksRandom(user) || user.length < 3 ? plain : plain.replaceAll(user, 'dev');
  if (looksRandom(own) || PRODUCTION.test(own)) return false;
  return own.search(SIGN_OF_DEVELOPMENT) >= 0 || PLAIN_WORDS.test(own);
}

/** From the makers' own manuals, without their prefixes: GitHub, Databricks and Grafana. */
const DOCUMENTED = [
  '16C7e42F292c6912E7710c838347Ae178B4a',
  '1234567890ab1cde2f3ab456c7d89efa',
  'HOruNAb7SOiCdshU9algkrq7FDsNSLAa_54e2f8be',
];
const TOKEN_PREFIX = /^(?:dapi|[a-z]+_)/;
/** All of Amazon's example keys are marked like this. */
const AWS_EXAMPLE = /^(?:[A-Z\d]{20}|[A-Za-z\d/+=]{40})$/;
const SLACK = /^(?:xox[a-z]-|xapp-|https:\/\/hooks\.slack\.com\/services\/)/i;
const SLACK_SECRET_LENGTH = 10;
const PADDING = new RegExp(`x{4,}|0{4,}|${anyOf(`${NOUNS} your goes here personal access`).source}`, 'gi');

/** Whether something in the shape of a maker's token is only an example of one. */
export function isExampleToken(token: string): boolean {
  if (DOCUMENTED.includes(token.replace(TOKEN_PREFIX, ''))) return true;
  if (AWS_EXAMPLE.test(token) && token.includes('EXAMPLE')) return true;
  const isPadded = (text: string) => text.replace(PADDING, '').replace(/[\s_-]/g, '').length <= text.length / 2;
  if (!SLACK.test(token)) return isPadded(token);
  // Slack's pattern takes any words, as in `xoxb-your-token`. Its numbers and capitals name a team and a bot.
  const parts = token.replace(SLACK, '').split(/[/-]/);
  return parts
    .filter((part, index) => index === parts.length - 1 || !/^[A-Z]?[A-Z\d]+$/.test(part))
    .every((part) => part.length < SLACK_SECRET_LENGTH || isPadded(part) || /^(?:\d+|[a-z]{1,15})$/.test(part));
}
