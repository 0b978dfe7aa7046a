/** Command lines written for the Go tool may use any spelling that Go's flag package reads. */

const SWITCHES = ['local', 'test', 'previous-review', 'scrub-instructions', 'help', 'version'];
const NUMBERS = ['max-turns', 'max-tokens', 'context-limit', 'concurrency', 'max-comment-size'];
/** In Go an empty one is the same as none, and CI expands an undefined variable to nothing. */
const OPTIONAL_TEXTS = [
  'platform',
  'instructions',
  'previous',
  'carried',
  'dismissals',
  'change-description',
  'result',
  'result-url',
];
const TEXTS = ['skill', 'skills-dir', 'base-branch', 'repo-path', 'base', 'head', 'timeout', ...OPTIONAL_TEXTS];

const TRUE = /^(?:1|t|T|true|True|TRUE)$/;
const FALSE = /^(?:0|f|F|false|False|FALSE)$/;

/** The same command line in our spelling. What Go would refuse, and flags that it lacks, are left for the parser. */
export function fromGoFlags(args: readonly string[]): string[] {
  const spelled: string[] = [];
  const forget = (name: string) => {
    const earlier = spelled.filter((arg) => arg !== `--${name}` && !arg.startsWith(`--${name}=`));
    spelled.splice(0, spelled.length, ...earlier);
  };
  const ahead = [...args];

  for (let arg = ahead.shift(); arg !== undefined; arg = ahead.shift()) {
    if (arg === '--') return [...spelled, arg, ...ahead];
    const [, name = '', attached] = /^--?([a-z-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (SWITCHES.includes(name) && (attached === undefined || TRUE.test(attached))) {
      spelled.push(`--${name}`);
    } else if (SWITCHES.includes(name) && FALSE.test(attached ?? '')) {
      forget(name);
      // It must also win over the variable.
      if (name === 'previous-review') spelled.push('--no-previous-review');
    } else if (NUMBERS.includes(name) || TEXTS.includes(name)) {
      const value = attached ?? ahead.shift();
      if (value === '' && OPTIONAL_TEXTS.includes(name)) forget(name);
      else spelled.push(value === undefined ? `--${name}` : `--${name}=${plainValue(name, value)}`);
    } else {
      spelled.push(arg);
    }
  }
  return spelled;
}

function plainValue(name: string, value: string): string {
  if (NUMBERS.includes(name)) return plainNumber(value);
  if (name !== 'timeout') return value;
  // Go allows `+1m`, `.5h` and `1.h`.
  return value
    .replace(/^\+/, '')
    .replace(/(?<!\d)\.(?=\d)/g, '0.')
    .replace(/(?<=\d)\.(?!\d)/g, '');
}

/** Go reads a number as its own source code does: `100_000`, `0x10`, and `010` for eight. */
function plainNumber(value: string): string {
  const digits = value
    .replace(/^\+/, '')
    .replace(/(?<=\w)_(?=\w)/g, '')
    .replace(/^0(?=\d)/, '0o');
  return /^(?:\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(digits) ? BigInt(digits).toString() : value;
}
