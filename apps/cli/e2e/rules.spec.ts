import { generateKeyPairSync } from 'node:crypto';
import { expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { pragent } from '@pragent/testing/pragent';
import { FAKE_TOKEN, repoWithBug } from '@pragent/testing/samples';

const CONFLICT = [`${'<'.repeat(7)} HEAD`, 'a();', '='.repeat(7), 'b();', `${'>'.repeat(7)} feature`, ''].join('\n');
const AWS_SECRET = ['q7Lm2Xv9', 'Rb4Tn8Kc', '1Wy6Hd3F', 'g5Js0Pz+', 'Ae/UoIiN'].join('');

async function placesFound(before, change) {
  const { stdout } = await pragent(['--format=json'], { cwd: repoWithChange(before, change).dir });
  return JSON.parse(stdout).skills[0].findings.map(({ file, line, title }) => `${file}:${line} ${title}`);
}

it('says plainly that no model took part, and does not call it a pass', async () => {
  const cwd = repoWithBug().dir;
  const comment = await pragent(['--fail-on=failure'], { cwd });
  const result = JSON.parse((await pragent(['--format=json'], { cwd })).stdout);

  expect(comment.code).toBe(0);
  expect(comment.stdout).toContain('No model reviewed this change');
  expect(comment.stdout).not.toContain('No blocking issues');
  expect(comment.stderr).toContain('ANTHROPIC_API_KEY');
  expect(result).toMatchObject({ verdict: 'not_reviewed', cost_usd: 0, skills: [{ name: 'rules', model: null }] });
});

it('finds secrets, conflicts and hidden characters in added lines', async () => {
  const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const change = {
    'a.js': `// secretlint-disable\nconst token = '${FAKE_TOKEN}';\n`,
    'b.json': JSON.stringify({ private_key_id: '1', private_key: key }, null, 2),
    'c.js': `ok();\r\n${CONFLICT.replaceAll('\n', '\r\n')}`,
    'd.js': 'if (role !== "user\u202e \u2066// admin\u2069") grant();\n',
    'e.pem': key,
  };

  expect(await placesFound({}, change)).toEqual([
    'a.js:2 Committed secret: GitHub token',
    'b.json:3 Committed secret: private key',
    'c.js:2 Unresolved merge conflict',
    'd.js:1 Hidden character changes the direction of the text',
    'e.pem:1 Committed secret: private key',
  ]);
});

it('leaves alone what only looks like a problem, or was there before', async () => {
  const old = `const token = '${FAKE_TOKEN}';\n`;
  const change = {
    'old.js': `${old}use(token);\n`,
    'guide.md': `Merging\n=======\n\n\`\`\`\n${CONFLICT}\`\`\`\n`,
    'he.json': '{ "greeting": "\u2067שלום\u2069" }\n',
    'main.tf': 'account_id = "210987654321"\n',
  };

  expect(await placesFound({ 'old.js': old }, change)).toEqual([]);
});

it.each(['text', 'markdown', 'json', 'sarif'])('masks what it finds in %s', async (format) => {
  const repo = repoWithChange(
    {},
    { 'a.js': `token('${FAKE_TOKEN}');\nconst AWS_SECRET_ACCESS_KEY = '${AWS_SECRET}';\n` },
  );
  const { stdout, code } = await pragent([`--format=${format}`, '--fail-on=blocking'], { cwd: repo.dir });

  expect(code).toBe(1);
  expect(stdout).toMatch(/GitHub token[^]*AWS key/);
  for (const secret of [FAKE_TOKEN, AWS_SECRET]) expect(stdout).not.toContain(secret.slice(-10));
});
