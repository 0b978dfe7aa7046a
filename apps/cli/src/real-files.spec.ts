import { randomBytes } from 'node:crypto';
import { expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { reporting, submit } from '@pragent/testing/scripts';
import { reviewLite } from './in-process.shared.spec';

const latin = (text) => Buffer.from(text, 'latin1');

it('reviews a notebook with large plots, obeys attributes, and names the files that are not UTF-8', async () => {
  const outputs = [{ data: { 'image/png': randomBytes(2e6).toString('base64') }, output_type: 'display_data' }];
  const cells = [{ cell_type: 'code', metadata: {}, outputs, source: ['plot("sales")'] }];
  const repo = repoWithChange(
    { '.gitattributes': 'vendor/ours/** -linguist-vendored\n' },
    {
      'sales.ipynb': JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }, null, 1),
      'vendor/ours/a.js': 'ours();\n',
      'vendor/theirs/a.js': latin('th\xe9();\n'),
      'menu.pas': latin("Caption := 'Caf\xe9';\nShow;\n"),
      'setup.reg': Buffer.from('Windows Registry Editor Version 5.00\r\n', 'utf16le'),
    },
  );
  const said = { severity: 'suggestion', title: 'Wrong', explanation: 'It is.', suggestion: 'right' };
  const findings = [
    { ...said, file: 'menu.pas', quote: 'Show;' },
    { ...said, file: 'sales.ipynb', quote: 'plot("sales")' },
  ];
  const { result, skill, requests } = await reviewLite(repo, reporting(findings));

  expect(skill.files).toMatchObject({ reviewed: ['menu.pas', 'sales.ipynb', 'vendor/ours/a.js'], not_reviewed: [] });
  expect(requests[0].prompt).toMatch(/FILE menu.pas .*\n\\ The file is not UTF-8/);
  expect(skill.findings).toMatchObject([
    { file: 'menu.pas', line: 2, suggestion: '' },
    { file: 'sales.ipynb', line: 15, suggestion: '' },
  ]);
  for (const text of [result.notes.join('\n'), result.comment.markdown.replaceAll('\\', '')]) {
    expect(text).toMatch(/Not UTF-8, so .*: menu\.pas\..*\n.*Not UTF-8, and skipped as binary.*: setup\.reg\./);
  }
});

it('reads uncommitted work in its working-tree-encoding', async () => {
  const attributes = '*.pas working-tree-encoding=windows-1252\n*.rc working-tree-encoding=UTF-16LE\n';
  const repo = repoWithChange({ '.gitattributes': attributes, 'menu.pas': latin('Caf\xe9\n') }, {});
  repo.write({ 'menu.pas': latin('Caf\xe9\n5 \x80\n'), 'app.rc': Buffer.from('Thé\n', 'utf16le') });
  const { result, requests } = await reviewLite(repo, () => submit(), { args: ['--uncommitted'] });

  expect(requests[0].prompt).toContain('1   Café\n2 + 5 €');
  expect(requests[0].prompt).toContain('1 + Thé');
  expect(result.notes.join()).not.toContain('UTF');
});
