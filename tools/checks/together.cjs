const { spawnSync } = require('node:child_process');

/**
 * An Nx executor. Nx hands it the projects that it has no result for, and it gives all their folders to one run of the
 * target's command, so that they share one TypeScript program, or one pool of Jest's workers and one Gitea.
 */
exports.batch = async ({ tasks }, options) => {
  const byCommand = new Map();
  for (const task of Object.values(tasks)) {
    const { command } = options[task.id];
    byCommand.set(command, [...(byCommand.get(command) ?? []), task]);
  }

  const results = {};
  for (const [command, group] of byCommand) {
    const success = run(command, ...group.map(({ projectRoot }) => projectRoot));
    for (const { id } of group) results[id] = { success, terminalOutput: '' };
  }
  return results;
};

exports.single = async ({ command }, { projectName, projectsConfigurations }) => ({
  success: run(command, projectsConfigurations.projects[projectName].root),
});

function run(command, ...folders) {
  const line = [command, ...folders.map((folder) => `${folder}/`)].join(' ');
  return spawnSync(line, { shell: true, stdio: 'inherit' }).status === 0;
}
