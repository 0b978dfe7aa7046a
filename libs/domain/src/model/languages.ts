export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

/** Extensions, and whole file names, in lower case. */
const SPELLINGS: Readonly<Record<string, string>> = {
  assembly: 'asm',
  astro: 'astro',
  batch: 'bat cmd',
  c: 'c h',
  clojure: 'clj cljs',
  cmake: 'cmake cmakelists.txt',
  cpp: 'cc cpp cxx hh hpp',
  csharp: 'cs',
  css: 'css scss',
  dart: 'dart',
  dockerfile: 'dockerfile containerfile',
  elixir: 'ex exs',
  elm: 'elm',
  erlang: 'erl',
  fsharp: 'fs',
  go: 'go',
  groovy: 'groovy gradle jenkinsfile',
  haskell: 'hs',
  html: 'htm html',
  java: 'java',
  javascript: 'js jsx cjs mjs',
  julia: 'jl',
  kotlin: 'kt kts',
  lua: 'lua',
  make: 'mk makefile',
  nim: 'nim',
  nix: 'nix',
  'objective-c': 'm mm',
  ocaml: 'ml',
  perl: 'pl pm',
  php: 'php',
  powershell: 'ps1 psm1',
  protobuf: 'proto',
  python: 'py',
  r: 'r',
  ruby: 'rb rake rakefile gemfile vagrantfile',
  rust: 'rs',
  scala: 'scala',
  shell: 'sh bash zsh fish',
  solidity: 'sol',
  sql: 'sql',
  svelte: 'svelte',
  swift: 'swift',
  tcl: 'tcl',
  terraform: 'tf hcl',
  typescript: 'ts tsx cts mts',
  'visual-basic': 'vb vbs',
  vue: 'vue',
  zig: 'zig',
};

export const LANGUAGES: readonly string[] = Object.keys(SPELLINGS);

const BY_SPELLING: ReadonlyMap<string, string> = new Map(
  Object.entries(SPELLINGS).flatMap(([language, spellings]) => spellings.split(' ').map((each) => [each, language])),
);

/** The programming language of a file, by its name. Data and prose have none. */
export function languageOf(path: string): string | undefined {
  const name = baseName(path).toLowerCase();
  return (/file$|\./.test(name) ? BY_SPELLING.get(name) : undefined) ?? BY_SPELLING.get(extensionOf(path));
}

/** As much as git looks at. */
export const SNIFF_LENGTH = 8000;
const MAX_NOISE_SHARE = 0.1;

export const isSourcePath = (path: string): boolean => languageOf(path) !== undefined;

/**
 * Git calls a file binary for one NUL, yet interpreters run it, so that alone would let a change hide code.
 * `text` is the decoded content, or at least its first `SNIFF_LENGTH` characters.
 */
export function isBinary(path: string, text: string): boolean {
  const start = text.slice(0, SNIFF_LENGTH);
  if (!start.includes('\0') || isSourcePath(path) || start.startsWith('#!')) return false;
  const noise = start.match(/[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]/g)?.length ?? 0;
  return noise > start.length * MAX_NOISE_SHARE;
}
