import { cpSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { repoAt } from '@pragent/testing/git-repo';
import { EXECUTABLE, modelThat, pragent, startPragent, WORKSPACE } from '@pragent/testing/pragent';
import { BUG, fileWith, numberedLines, repoWithBug } from '@pragent/testing/samples';
import { greeting, reporting, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { stringify } from 'yaml';

describe('doctor', () => {
  it('names the layer of each setting, warns of exposed files, and tries the model', async () => {
    const model = await modelThat(greeting);
    const env = {
      ...model.env(),
      PRAGENT_ORG_POLICY: fileWith('policy.yml', 'max_cost_usd: 2\nlocked: [max_cost_usd]'),
    };
    const { code, stdout } = await pragent(['doctor'], {
      cwd: repoWithBug({ '.pragent/config.yml': 'language: de\nsensitive_paths: ["secrets/**"]\n' }).dir,
      env,
    });

    expect(code).toBe(0);
    for (const line of [
      /max_cost_usd +2 +\(the org policy, locked\)/,
      /language +"de" +\(\.pragent\/config\.yml\)/,
      /models\.full +"scripted-model" +\(PRAGENT_MODEL\)/,
      /max_comments +10 +\(default\)/,
      /⚠ config +.*sensitive_paths.* replaces the default list, so a model can read \*\.env, /,
      /✔ git +git version/,
      /✔ skills +\d+ skills: .*code-review/,
      /✔ model +scripted-model answered, and can call tools/,
    ]) {
      expect(stdout).toMatch(line);
    }
  });
});

describe('skills', () => {
  const PACKAGE = '@example/pragent-skills';
  const SPECIALISTS = ['security', 'code-quality', 'docs-consistency', 'performance', 'tests'];

  const copyExample = (name, to) => cpSync(join(WORKSPACE, 'examples/skills', name), to, { recursive: true });
  const namesOf = (skills) => skills.map(({ name }) => name);

  it('lists the presets without a model or a repository', async () => {
    const { stdout, stderr, code } = await pragent(['skills', '--format=json']);

    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(namesOf(JSON.parse(stdout).skills)).toEqual(['code-review', ...SPECIALISTS, 'rules']);
  });

  it('finds a package that is installed beside pragent', async () => {
    const modules = join(tempDir(), 'lib/node_modules');
    cpSync(dirname(EXECUTABLE), join(modules, 'pragent/dist'), { recursive: true });
    cpSync(join(WORKSPACE, 'package.json'), join(modules, 'pragent/package.json'));
    copyExample('package', join(modules, PACKAGE));
    const policy = fileWith('policy.yml', `skills: { packages: ['${PACKAGE}'] }\n`);
    const executable = join(modules, 'pragent/dist/pragent.js');

    expect((await pragent(['skills', '--org-policy', policy], { executable })).stdout).toContain('logging (@example');
  });
});

describe('eval', () => {
  function folderOf(cases) {
    const folder = repoAt(tempDir());
    folder.write(Object.fromEntries(Object.entries(cases).map(([name, each]) => [`${name}.yml`, stringify(each)])));
    return folder.dir;
  }

  /** Adds a file of 40 lines, with a label at each line or range. */
  const adding = (file, ...places) => ({
    after: { [file]: numberedLines(40) },
    expected: places
      .map((place) => [place].flat())
      .map(([line, end_line]) => ({ file, line, end_line, issue: `Known ${line}` })),
  });

  async function evaluate(args, script, { env = {}, format = 'json' } = {}) {
    const model = await modelThat(script);
    const run = await pragent(['eval', `--format=${format}`, ...args], {
      env: { ...model.env('anthropic-messages'), ...env },
    });
    const report = format === 'json' && run.stdout ? JSON.parse(run.stdout) : undefined;
    return { ...run, report, requests: model.requests };
  }

  const ONE_SKILL = '--skill=code-review';

  describe('scores', () => {
    it('fail a reviewer that finds nothing in the starter set, whose model has no price', async () => {
      const { report, code } = await evaluate(['starter', ONE_SKILL, '--model=unpriced', '--min-f1=0.01'], () =>
        submit(),
      );

      expect(report.total).toMatchObject({ cases: 12, failed: 0, expected: 10, reported: 0, cost_usd: null });
      expect(report.total).toMatchObject({ precision: null, recall: 0, f1: 0 });
      expect(code).toBe(1);
    });
  });

  describe('a failed case', () => {
    it('is what a signal makes of the rest, and nothing is left behind', async () => {
      const folder = folderOf(Object.fromEntries([1, 2, 3, 4].map((nth) => [nth, adding('a.js', 5)])));
      const model = await modelThat(() => {
        child.kill('SIGTERM');
        return { fault: 'stall' };
      });
      const env = { ...model.env(), TMPDIR: tempDir() };
      const { child, done } = startPragent(['eval', folder, ONE_SKILL, '--format=json'], { env });
      const { stdout, code } = await done;

      expect(JSON.parse(stdout).total).toMatchObject({ cases: 4, failed: 4 });
      expect(code).toBe(143);
      expect(readdirSync(env.TMPDIR)).toEqual([]);
    });
  });
});

describe('pergent', () => {
  const executable = join(dirname(EXECUTABLE), 'pergent.js');
  const pergent = (line, cwd, env) => pragent(line.split(' '), { cwd, env, executable });

  /** The variables of a pipeline, and the one that sends Anthropic's protocol to the scripted model. */
  const anthropicAt = (model) => ({
    OPENCODE_PROVIDER: 'anthropic',
    OPENCODE_API_KEY: model.env().PRAGENT_API_KEY,
    OPENCODE_MODEL: 'claude-sonnet-4',
    PRAGENT_BASE_URL: model.env().PRAGENT_BASE_URL,
  });

  describe('on a laptop', () => {
    it("takes Go's spellings, a custom endpoint and skill, and warns of --max-tokens", async () => {
      const repo = repoWithBug();
      repo.git('branch', '--move', 'main', 'develop');
      const model = await modelThat(() => submit());
      const skill = fileWith('security-check.md', 'Look for injections.');
      const line = `-local=true -base-branch develop -skill code-review --skill=${skill} -max-tokens 100_000 --format=json`;
      const { stdout, stderr } = await pergent(line, repo.dir, {
        OPENCODE_PROVIDER: 'openai',
        OPENCODE_API_KEY: model.env().PRAGENT_API_KEY,
        OPENCODE_MODEL: 'your-model',
        OPENCODE_BASE_URL: model.env().PRAGENT_BASE_URL,
        PERGENT_TIMEOUT: '1m30s',
        PERGENT_CONCURRENCY: '',
      });

      expect(JSON.parse(stdout)).toMatchObject({
        verdict: 'no_blocking_issues',
        budget_seconds: 90,
        skills: [{ name: 'code-review' }, { name: 'security-check' }],
      });
      expect(model.requests[0]).toMatchObject({ protocol: 'openai-completions', model: 'your-model' });
      expect(stderr).toContain('--max-tokens and its variable are ignored');
    });
  });

  it('runs agent mode', async () => {
    const { dir, base, head } = repoWithBug();
    const skills = dirname(fileWith('cart.md', 'Look for wrong loops.'));
    const line = `agent -repo-path ${dir} --base ${base} --head=${head} --skills-dir ${skills} -scrub-instructions=true -result -`;
    const { stdout, code } = await pergent(line, undefined, anthropicAt(await modelThat(reporting([BUG]))));

    expect(code).toBe(0);
    expect(JSON.parse(stdout).skills).toMatchObject([{ name: 'cart', verdict: 'has_blocking_issues' }]);
  });
});
