import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { filesIn, linesIn, reviewer } from '@pragent/testing/history';
import { modelThat, pragent } from '@pragent/testing/pragent';
import { anOutcomeRecord, aRunRecord, aSpending, jsonLines } from '@pragent/testing/record-factories';
import { CART, FAKE_TOKEN, fileWith, repoWithBug } from '@pragent/testing/samples';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { pragent as inProcess, reviewLite } from '../src/in-process.shared.spec';

const byRules = (folder, env) => pragent(['--runs-dir', folder], { cwd: repoWithBug().dir, env });

describe('a review', () => {
  it('keeps private files with no secret in them, in the state folder', async () => {
    const state = tempDir();
    const repo = repoWithBug(
      { 'AGENTS.md': `Our key is ${SCRIPTED_KEY}.` },
      { 'src/ci.js': `token = '${FAKE_TOKEN}';\n` },
    );
    await reviewLite(repo, reviewer, { env: { XDG_STATE_HOME: state } });
    const files = filesIn(join(state, 'pragent'));
    const texts = files.map((path) =>
      String(path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)),
    );

    expect(files.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
    expect(texts.join('')).toContain('item.cents');
    expect(texts.join('')).toContain('Our key is');
    expect(texts.join('')).not.toMatch(new RegExp(`${SCRIPTED_KEY}|${FAKE_TOKEN}`));
  });

  it('loses nothing to other processes, or to a torn line', async () => {
    const folder = tempDir();
    appendFileSync(join(folder, 'runs.jsonl'), '{"type":"run","run_');
    await Promise.all([1, 2, 3, 4].map(() => byRules(folder)));
    const [torn, ...whole] = linesIn(folder);

    expect(torn).toBe('{"type":"run","run_');
    expect(new Set(whole.map((line) => JSON.parse(line).run_id)).size).toBe(4);
  });
});

describe('explain', () => {
  const explain = (folder, ...args) => pragent(['explain', '--runs-dir', folder, ...args]);

  it('tells the path from the settings to the cost', async () => {
    const folder = tempDir();
    const repo = repoWithBug(
      { '.pragent/config.yml': 'min_confidence: 0.6\n', 'AGENTS.md': 'Be kind.' },
      { 'go.sum': 'x\n' },
    );
    const usage = { input: 100, cacheRead: 300, output: 50 };
    const { result } = await reviewLite(repo, (request) => ({ ...reviewer(request), usage }), {
      args: ['--runs-dir', folder, '--org-policy', fileWith('org.yml', 'max_comments: 3\nlocked: [max_comments]\n')],
      protocol: 'anthropic-messages',
    });
    const { stdout } = await explain(folder, result.run_id.slice(0, 6));

    expect(
      stdout
        .replaceAll(result.run_id, 'ID')
        .replace(/^ {2}\S+, \w{7}\.\.\w{7}$/m, '  REPO, RANGE')
        .replace(/Began at .*/, 'Began at TIME')
        .replace(/(?<=from |Transcripts: )\/\S*\/(\d+-)?/g, ''),
    ).toMatchSnapshot();
  });
});

describe('replay', () => {
  const usage = { input: 1000, output: 100 };
  const billed = (script) => (request) => ({ ...script(request), usage });

  async function recorded(repo, script, folder = tempDir(), ...args) {
    const options = { args: ['--runs-dir', folder, ...args], protocol: 'anthropic-messages' };
    return { folder, ...(await reviewLite(repo, billed(script), options)) };
  }

  async function replay(folder, script, args, cwd) {
    const model = await modelThat(billed(script));
    const run = await inProcess(['replay', '--runs-dir', folder, ...args], {
      cwd,
      env: model.env('anthropic-messages'),
    });
    return { ...run, requests: model.requests };
  }

  it('sends the original request after the branch, the config and the instructions have moved on', async () => {
    const repo = repoWithBug({ 'AGENTS.md': 'Sums are in cents.', '.pragent/config.yml': 'language: de\n' });
    const first = await recorded(repo, () => submit());
    const history = readFileSync(join(first.folder, 'runs.jsonl'), 'utf8');
    repo.commit({
      ...CART.before,
      'AGENTS.md': 'Sums are in euros.',
      '.pragent/config.yml': null,
      'new.js': 'go();\n',
    });
    const { requests, code } = await replay(first.folder, () => submit(), ['last']);

    expect(code).toBe(0);
    expect(requests[0].prompt).toContain('index <= items.length');
    expect(requests.map(({ raw }) => raw)).toEqual(first.requests.map(({ raw }) => raw));
    expect(readFileSync(join(first.folder, 'runs.jsonl'), 'utf8')).toBe(history);
  });
});

describe('stats', () => {
  const historyOf = (records) => fileWith('runs.jsonl', jsonLines(records));
  const stats = (args, options) => inProcess(['stats', ...args], options);

  describe('a name from a history', () => {
    const name = `"><img src=x>&amp;\x1b[2J\n${FAKE_TOKEN}`;
    const history = historyOf([
      aRunRecord({ failures: [name, '__proto__'], skills: [aSpending({ name })] }),
      anOutcomeRecord({ skill: name }),
    ]);

    it('stays text in the terminal and on a page that asks for nothing', async () => {
      const [path, env] = [join(tempDir(), 'stats.html'), { GITHUB_TOKEN: FAKE_TOKEN }];
      const [{ stdout }, piped] = await Promise.all([
        stats([history, '--by=skill', '--html', path], { env }),
        stats([history, '--by=skill', '--html'], { env }),
      ]);
      const page = readFileSync(path, 'utf8');

      expect(piped.stdout).toBe(page);
      expect(stdout).toContain(String.raw`><img src=x>&amp;\u001b[2J\n`);
      expect(stdout).toContain('__proto__ 1');
      expect(stdout + page).not.toMatch(new RegExp(`\x1b|${FAKE_TOKEN}`));
      expect(page).toContain('&#34;&#62;&#60;img src=x&#62;&#38;amp;');
      expect(page).toContain('Cost per day');
      expect(page).not.toMatch(/<(img|script|link)|url\(|@import|https?:|NaN|undefined/);
    });
  });
});
