import { generateKeyPairSync } from 'node:crypto';
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, it } from '@jest/globals';
import { resultSchema } from '@pragent/domain';
import { repoWithChange } from '@pragent/testing/git-repo';
import { pragent } from '@pragent/testing/pragent';
import { BUG, FAKE_TOKEN, repoWithBug } from '@pragent/testing/samples';

describe.each([
  ['Anthropic', { PRAGENT_PROVIDER: 'anthropic' }],
  ['OpenAI', { PRAGENT_PROVIDER: 'openai', PRAGENT_API: 'openai-responses' }],
  ['a compatible endpoint', { PRAGENT_MODEL: 'local-model' }],
])('through %s, as aimock speaks it', (_, provider) => {
  it('reads, greps, reports the bug, has it confirmed, and corrects its line', async () => {
    const calling = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
    const mock = new LLMock({ host: '127.0.0.1', port: 0 });
    mock.on({ toolName: 'submit_verification' }, calling('submit_verification', { real: true, reason: 'It throws.' }));
    mock.on(
      { toolResultContains: 'src/cart.js:6: sum += priceOf' },
      calling('submit_review', { findings: [{ ...BUG, line: 2 }] }),
    );
    mock.on({ toolResultContains: '1\texport const priceOf' }, calling('grep', { pattern: 'priceOf\\(' }));
    mock.on({ hasToolResult: false }, calling('read_file', { path: 'src/prices.js' }));
    await mock.start();

    const env = { ...provider, PRAGENT_BASE_URL: `${mock.url}/v1`, PRAGENT_API_KEY: 'key-for-aimock' };
    const { stdout, code } = await pragent(['--format=json', '--tier=lite'], { cwd: repoWithBug().dir, env }).finally(
      () => mock.stop(),
    );

    const result = resultSchema().parse(JSON.parse(stdout));
    expect(code).toBe(0);
    expect(result.verdict).toBe('has_blocking_issues');
    expect(result.skills.map(({ name }) => name)).toEqual(['code-review', 'rules']);
    expect(result.skills[0].findings).toMatchObject([{ file: 'src/cart.js', line: 5, end_line: 5, verified: true }]);
    expect(result.comment.markdown).toContain('src/cart.js:5');
  });
});

const CONFLICT = [`${'<'.repeat(7)} HEAD`, 'a();', '='.repeat(7), 'b();', `${'>'.repeat(7)} feature`, ''].join('\n');

async function placesFound(before, change) {
  const { stdout } = await pragent(['--format=json'], { cwd: repoWithChange(before, change).dir });
  return JSON.parse(stdout).skills[0].findings.map(({ file, line, title }) => `${file}:${line} ${title}`);
}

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
