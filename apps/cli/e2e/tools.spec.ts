import { expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { reviewLite } from '@pragent/testing/pragent';
import { numberedLines } from '@pragent/testing/samples';
import { call, exploring } from '@pragent/testing/scripts';

const repo = repoWithChange(
  {
    'src/long.js': numberedLines(400),
    'src/edit.js': 'before();\r\n',
    'src/gone.js': 'gone();\n',
    'src/wide.js': `${'x'.repeat(5000)}\n`,
    'src/empty.js': '',
    'logo.png': Buffer.from([0, 1, 2, 3]),
    'package.json': '\ufeff{ "name": "shop", "dependencies": { "zod": "^4" }, "devDependencies": { "jest": "30" } }',
    'api/go.mod': 'module shop\n\n// A comment\nrequire example.com/log v1.2.0\n',
    'ml/pyproject.toml': '[project]\nname = "ml"\ndependencies = [\n  "numpy>=2",\n]\n[tool.ruff]\nline-length = 99\n',
    'core/Cargo.toml':
      '[package]\nname = "core"\n[dependencies]\nserde = { version = "1", features = ["derive"] }\n[profile.release]\nlto = true\n',
    'jvm/pom.xml': '<project><dependency>\n<groupId>junit</groupId>\n<version>4</version>\n</dependency></project>',
    'broken/package.json': '{',
  },
  { 'src/edit.js': 'after();\r\n', 'src/gone.js': null },
);

async function replies(...calls) {
  const { requests } = await reviewLite(repo, exploring(calls.map(([name, args]) => call(name, args))));
  return requests[1].toolResults;
}

it('reads either side in pages, and says what it cut or why it cannot', async () => {
  expect(
    await replies(
      ['read_file', { path: 'src/long.js', offset: 10, limit: 1 }],
      ['read_file', { path: 'src/long.js', offset: 500 }],
      ['read_file', { path: './src/edit.js', offset: null }],
      ['read_file', { path: 'src/edit.js', side: 'base' }],
      ['read_file', { path: 'src/wide.js' }],
      ['read_file', { path: 'src/empty.js' }],
      ['read_file', { path: 'src/gone.js' }],
      ['read_file', { path: 'lib/long.js' }],
      ['read_file', { path: 'src' }],
      ['read_file', { path: 'logo.png' }],
      ['read_file', { offset: 'ten' }],
      ['read_diff', { path: 'src/edit.js' }],
      ['read_diff', { path: 'src/long.js' }],
    ),
  ).toEqual([
    '10\texport const value9 = compute(9);\n[Lines 10 to 10 of 400. For more, use offset 11.]',
    '[There are only 400 lines.]',
    '1\tafter();',
    '1\tbefore();',
    expect.stringMatching(/^1\tx{1999}… \[line cut: it has 5,000 characters\]$/),
    '[The file is empty.]',
    expect.stringContaining('The change has src/gone.js (deleted, +0 -1)'),
    expect.stringContaining('Same name: src/long.js'),
    expect.stringContaining('It is a folder'),
    'logo.png is a binary file.',
    expect.stringMatching(/Wrong arguments. path: .*offset: /),
    'FILE src/edit.js (modified, +1 -1)\n@@ -1 +1 @@\n  - before();\n1 + after();',
    expect.stringContaining('does not touch'),
  ]);
});

it('searches and lists, and never takes a wrong path for an empty answer', async () => {
  expect(
    await replies(
      ['grep', { pattern: '(?i)AFTER', path: 'src/', glob: '*.js' }],
      ['grep', { pattern: 'compute' }],
      ['grep', { pattern: 'nowhere', path: 'src' }],
      ['grep', { pattern: 'after', path: 'lib' }],
      ['grep', { pattern: '(' }],
      ['glob', { pattern: 'e*.js' }],
      ['list', { path: '.' }],
      ['list', { path: 'lib' }],
    ),
  ).toEqual([
    'src/edit.js:1: after();',
    expect.stringMatching(/:100: .*\n\[Cut: more lines match/),
    'No matches.',
    expect.stringContaining('Nothing was searched'),
    expect.stringContaining('The search failed'),
    'src/edit.js (modified)\nsrc/empty.js',
    'api/\nbroken/\ncore/\njvm/\nlogo.png\nml/\npackage.json\nsrc/',
    'There is no folder lib.',
  ]);
});

it('lists the dependencies that manifests declare', async () => {
  const [listed] = await replies(['list_deps', {}]);

  expect(listed.split('\n')).toEqual([
    'package.json:',
    '  zod ^4 (dependencies)',
    '  jest 30 (devDependencies)',
    'api/go.mod:',
    '  module shop',
    '  require example.com/log v1.2.0',
    'broken/package.json: does not parse; use read_file',
    'core/Cargo.toml:',
    '  [dependencies]',
    '  serde = { version = "1", features = ["derive"] }',
    'jvm/pom.xml:',
    '  junit 4',
    'ml/pyproject.toml:',
    '  dependencies = [',
    '  "numpy>=2",',
    '  ]',
  ]);
});
