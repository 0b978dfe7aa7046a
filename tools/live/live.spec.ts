import { execFile } from 'node:child_process';
import { expect, it } from '@jest/globals';
import { modelThat, WORKSPACE } from '@pragent/testing/pragent';
import { greeting, reporting } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const BUG = {
  file: 'checkout.js',
  quote: 'charge(card, cents)',
  severity: 'blocking',
  title: 'Cents',
  explanation: 'E',
};

const live = (variables) =>
  new Promise((resolve) => {
    const options = { cwd: WORKSPACE, env: { PATH: process.env.PATH, HOME: tempDir(), ...variables } };
    execFile(process.execPath, ['tools/live/main.mjs'], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

it('says that it tested nothing without a key', async () => {
  expect(await live({})).toMatchObject({ code: 2, stderr: expect.stringContaining('Nothing was tested') });
});

it.each([
  [[BUG], 0, /✔ A second run verified it/],
  [[], 1, /✖ The planted bug blocks/],
])('judges what the provider answers (%#)', async (findings, code, line) => {
  const model = await modelThat((request) =>
    (request.tools.includes('submit_greeting') ? greeting : reporting(findings))(request),
  );

  expect(await live(model.env())).toMatchObject({ code, stdout: expect.stringMatching(line) });
});
