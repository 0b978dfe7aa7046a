import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ReviewError, showPath } from '@pragent/domain';
import { gitIn, onGitError, type Environment, type Git, type GitError } from './git-process';
import { unlessMissing, type ObjectStore } from './private-directory';

/** The user's own repository. */
export interface LocalRepository extends ObjectStore {
  /** The top of the work tree, or the git directory if there is none. */
  readonly root: string;
  readonly gitDir: string;
  readonly hasWorkTree: boolean;
  /** Runs under the user's configuration. */
  readonly git: Git;
}

/** Git's variables for configuration, credentials and transport. The others could point it at other content. */
const KEPT_GIT_VARIABLES =
  /^GIT_(?:CONFIG_|SSH|SSL_|HTTP_|PROXY_|ASKPASS$|TERMINAL_PROMPT$|ALLOW_PROTOCOL$|EXEC_PATH$|CEILING_|DISCOVERY_)/;

/** In a partial clone, merely asking about an object would download it into the user's repository. */
export const OFFLINE: Environment = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };

function userEnv(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith('GIT_') || KEPT_GIT_VARIABLES.test(name));
  return {
    ...Object.fromEntries(kept),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_REPLACE_OBJECTS: '1',
    // A path that cannot exist: git warns about any graft file that it can open.
    GIT_GRAFT_FILE: '/dev/null/none',
  };
}

function whyNotOpened(folder: string, { stderr, reason }: GitError): string {
  const shown = showPath(folder);
  if (/dubious ownership|unsafe repository/.test(stderr)) {
    const top = showPath(/repository (?:at |\()'(.*)'/.exec(stderr)?.[1] ?? folder);
    return `${top} belongs to another user; if you trust it, run \`git config --global --add safe.directory ${top}\``;
  }
  if (stderr.includes('not a git repository')) return `${shown} is not in a git repository; run pragent inside a clone`;
  return `git cannot open ${shown} (${reason}); make \`git status\` work there`;
}

export async function locateRepository(path: string, env: Environment): Promise<LocalRepository> {
  const folder = resolve(path);
  const found = await stat(folder).catch(() => undefined);
  if (!found?.isDirectory()) {
    throw new ReviewError('checkout_missing', `there is no folder ${showPath(folder)}; give the path of a git clone`);
  }

  // A path may hold a newline, so each answer has only one, at its end.
  const git = gitIn(folder, userEnv(env));
  const [facts, top] = await Promise.all([
    git.text(['rev-parse', '--show-object-format', '--absolute-git-dir']).catch(
      onGitError((cause) => {
        throw new ReviewError('checkout_missing', whyNotOpened(folder, cause), { cause });
      }),
    ),
    git.text(['rev-parse', '--show-toplevel']).catch(onGitError(() => undefined)),
  ]);
  const gitDir = facts.slice(facts.indexOf('\n') + 1);
  const linkedTo = await readFile(join(gitDir, 'commondir'), 'utf8').catch(unlessMissing);
  const root = top ?? gitDir;

  return {
    root,
    gitDir,
    commonDir: resolve(gitDir, linkedTo?.trimEnd() ?? '.'),
    format: facts.startsWith('sha256\n') ? 'sha256' : 'sha1',
    hasWorkTree: top !== undefined,
    git: gitIn(root, userEnv(env)),
  };
}
