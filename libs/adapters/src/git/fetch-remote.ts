import { ReviewError, type GitRemote } from '@pragent/domain';
import { GitError, onGitError, type Environment } from './git-process';
import { networkEnv } from './network-env';
import type { PrivateDirectory } from './private-directory';

export interface RemoteAccess {
  readonly remote: GitRemote;
  readonly env: Environment;
  /** How long the server may send nothing. */
  readonly stallSeconds: number;
  readonly signal: AbortSignal;
}

/** Failures that asking for something else would not mend, each with its fix. */
const OBSTACLES: readonly (readonly [RegExp, string])[] = [
  [/could not read Username|Authentication failed|error: 40[13]/, 'give the forge token the right to read the code'],
  [/repository '.*' not found/, 'check the address, and that the forge token may read the code'],
  [/error: 30\d/, 'the server redirects, so use the address that the repository has now'],
  [/certificate|CAfile|CA cert/i, 'for a private authority, set NODE_EXTRA_CA_CERTS to its PEM file'],
  [/too slow/, 'the server stopped sending, so try again'],
  [/No space left|quota exceeded/, 'set TMPDIR to a folder with free space'],
  [/unable to access/, 'check the network, HTTPS_PROXY and NO_PROXY, and try again'],
];

/** Unlike arguments, variables are hidden from other users of the machine. */
function asVariables(settings: Readonly<Record<string, string>>): Environment {
  const entries = Object.entries(settings);
  const variables = entries.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(entries.length) };
}

const settingsFor = ({ remote, stallSeconds }: RemoteAccess): Record<string, string> => ({
  ...(remote.authorization && { [`http.${remote.url}.extraHeader`]: `Authorization: ${remote.authorization}` }),
  // After a redirect, git would send the header to the new address.
  'http.followRedirects': 'false',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': String(stallSeconds),
  // Else git runs inside the repository whose objects we borrow, and claims to have all that its refs lead to.
  'core.alternateRefsCommand': 'exit 0 #',
  // Unpacking would refresh the dates of borrowed objects.
  'fetch.unpackLimit': '1',
});

/** A server can repeat the header in its answer, and curl a proxy's password in its complaint. */
function withoutCredentials(text: string, { authorization }: GitRemote): string {
  const credential = authorization?.split(' ').at(-1);
  return (credential ? text.replaceAll(credential, '***') : text).replace(/[^\s/']+:\S*@/g, '***@');
}

/**
 * Fetches commits, by id or by refspec, into a bare repository of ours. Resolves to the server's reason if it would not
 * send these, and rejects if it would send nothing at all.
 */
export async function fetchRemote(
  { git, path }: Pick<PrivateDirectory, 'git' | 'path'>,
  access: RemoteAccess,
  wanted: readonly string[],
  depth: number,
): Promise<string | undefined> {
  const { remote, signal } = access;
  const env = {
    ...(await networkEnv(remote.url, access.env, path)),
    ...asVariables(settingsFor(access)),
    GIT_TERMINAL_PROMPT: '0',
    // Keeps curl from the user's .netrc.
    HOME: path,
  };
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--recurse-submodules=no'];
  return git.output(['fetch', ...options, `--depth=${depth}`, '--', remote.url, ...wanted], { env, signal }).then(
    () => undefined,
    onGitError((error) => {
      const { reason, stderr } = new GitError('fetch', error.status, withoutCredentials(error.stderr, remote));
      const fix = OBSTACLES.find(([sign]) => sign.test(stderr.replaceAll(remote.url, '')))?.[1];
      if (fix) throw new ReviewError('commit_missing', `git cannot fetch from ${remote.url} (${reason}); ${fix}`);
      return reason;
    }),
  );
}
