const SOURCE_EXTENSIONS = new Set(
  `asm astro bash bat c cc cjs clj cljs cmake cmd cpp cs css cts cxx dart elm erl ex exs fish fs go gradle groovy h hcl
   hh hpp hs htm html java jl js jsx kt kts lua m mjs mk ml mm mts nim nix php pl pm proto ps1 psm1 py r rake rb rs
   scala scss sh sol sql svelte swift tcl tf ts tsx vb vbs vue zig zsh`.split(/\s+/),
);
const SOURCE_NAMES = /^(?:dockerfile|containerfile|makefile|jenkinsfile|rakefile|gemfile|vagrantfile)$/;

/** As much as git looks at. */
export const SNIFF_LENGTH = 8000;
const MAX_NOISE_SHARE = 0.1;

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

export const isSourcePath = (path: string): boolean =>
  SOURCE_EXTENSIONS.has(extensionOf(path)) || SOURCE_NAMES.test(baseName(path).toLowerCase());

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
