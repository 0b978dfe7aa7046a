import type { Profile } from '@pragent/domain';
import { ECOSYSTEMS, firstOf, STEPS, taskCommands, type Commands, type Project } from './ecosystems';
import { manifestFolders } from './modules';
import type { RepoFiles } from './repo-files';

/** Past this there is no one command, and a chain of some would mislead. */
const MAX_PROJECTS = 4;
/** Needs no quotes in a shell. */
const PLAIN_FOLDER = /^\w[\w./-]*$/;

function projectAt(folder: string, repo: RepoFiles, linters: readonly string[]): Project {
  const prefix = folder === '' ? '' : `${folder}/`;
  return {
    paths: repo.paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length)),
    has: (path) => repo.has(prefix + path),
    text: (path) => repo.text(prefix + path),
    linters,
  };
}

async function commandsOf(project: Project): Promise<Commands[]> {
  const found = await Promise.all(ECOSYSTEMS.map(async (ecosystem) => ecosystem(project)));
  return found.filter((commands) => commands !== undefined);
}

/** For a repository such as `backend/` and `frontend/`, with no manifest at its root. */
async function commandsBelow(repo: RepoFiles, linters: readonly string[]): Promise<Commands[]> {
  const all = manifestFolders(repo).filter((folder) => PLAIN_FOLDER.test(folder));
  const folders = all.filter((folder) => !all.some((other) => folder.startsWith(`${other}/`)));
  if (folders.length > MAX_PROJECTS) return [];
  const within = (folder: string, commands: Commands): Commands =>
    Object.fromEntries(STEPS.map((step) => [step, commands[step] && `(cd ${folder} && ${commands[step]})`]));
  const found = folders.map(async (folder) =>
    (await commandsOf(projectAt(folder, repo, linters))).map((commands) => within(folder, commands)),
  );
  return (await Promise.all(found)).flat();
}

/** A Makefile's target stands for the whole repository. Without one, each ecosystem adds its command. */
export async function scanBuild(repo: RepoFiles, linters: readonly string[]): Promise<Profile['build']> {
  const root = projectAt('', repo, linters);
  const [tasks, atRoot] = await Promise.all([taskCommands(root), commandsOf(root)]);
  const ecosystems = atRoot.length > 0 ? atRoot : await commandsBelow(repo, linters);
  return Object.fromEntries(
    STEPS.flatMap((step) => {
      const chain = ecosystems.map((commands) => commands[step]).filter(Boolean);
      const command = firstOf(...tasks.map((commands) => commands[step]), chain.join(' && '));
      return command ? [[step, command]] : [];
    }),
  );
}
