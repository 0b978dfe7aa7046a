import assert from 'node:assert/strict';
import { expect, it } from '@jest/globals';
import { anAddedFile, memoryRepository } from '@pragent/testing/memory-review';
import fc from 'fast-check';
import { readChange } from '../classify';
import { ground } from './ground';

async function offered(lines, reported) {
  const repository = memoryRepository([anAddedFile('a.py', lines)]);
  const change = await readChange(repository, { sensitivePaths: [], riskPaths: [] });
  const given = { file: 'a.py', severity: 'blocking', title: 'T', explanation: 'E', ...reported };
  return (await ground('skill', given, { repository, change })).finding;
}

const applied = (lines, { line, endLine, suggestion }) =>
  lines.toSpliced(line - 1, endLine - line + 1, ...suggestion.split('\n'));

const FILE = [
  'def first(items):',
  '    if items:',
  '        log(items)',
  '        return items[1]',
  '    total = size(a) + 1 if a else 0',
  '    for item in items:',
  '        check(item)',
  '        save(item)',
  '    log(items)',
  '    call(a,',
  '         b)',
  'limit = 10',
];
const LOOP = { quote: FILE.slice(5, 8).join('\n'), line: 6, end_line: 8 };
const RETURN = { quote: 'return items[1]', line: 4 };

it.each([
  ['a line without its indentation', { ...RETURN, suggestion: 'return items[0]' }, '        return items[0]'],
  ['a fence', { ...RETURN, suggestion: '```python\n        return items[0]\n```' }, '        return items[0]'],
  ['a wrong line number', { ...RETURN, line: 9, suggestion: 'return items[0]' }, '        return items[0]'],
  [
    'the whole line for a part',
    { quote: 'size(a) + 1', suggestion: 'total = size(a) if a else 0' },
    '    total = size(a) if a else 0',
  ],
  [
    'a guard above',
    { ...RETURN, suggestion: '        assert items\n        return items[1]' },
    '        assert items\n        return items[1]',
  ],
  ['a line less in the middle', { ...LOOP, suggestion: `${FILE[5]}\n${FILE[7]}` }, `${FILE[5]}\n${FILE[7]}`],
])('offers a replacement that came with %s', async (_, reported, suggestion) => {
  expect(await offered(FILE, reported)).toMatchObject({ suggestion, suggestedFix: '' });
});

it.each([
  ['a part of a line', { quote: 'size(a) + 1', line: 5, suggestion: 'size(a)' }],
  ['one line for a range of three', { quote: 'check(item)', line: 6, end_line: 8, suggestion: '        verify(item)' }],
  ['one line for a quote of three', { ...LOOP, suggestion: '    for item in set(items):' }],
  ['two lines for a quote of three', { ...LOOP, suggestion: `    for item in set(items):\n${FILE[6]}` }],
  ['another indentation', { ...RETURN, suggestion: '    return items[0]' }],
  ['several lines without indentation', { ...RETURN, suggestion: 'if len(items) > 1:\n    return items[1]' }],
  ['the line above as well', { ...RETURN, suggestion: `${FILE[2]}\n        return items[0]` }],
  ['a bracket that the next line closes', { quote: 'call(a,', suggestion: '    call(a, c, b)' }],
  ['a quote that stands twice', { quote: 'log(items)', suggestion: 'log(len(items))' }],
  ['no quote', { line: 4, suggestion: 'return items[0]' }],
  ['advice', { quote: 'limit = 10', suggestion: 'Use limit = 20' }],
  ['a diff', { quote: 'limit = 10', suggestion: '-limit = 10\n+limit = 20' }],
  ['an ellipsis', { ...LOOP, suggestion: `    for item in set(items):\n        # ...\n${FILE[7]}` }],
  ['a quote that is nowhere', { quote: 'return items[2]', suggestion: 'return items[0]' }],
])('shows as text the code for %s', async (_, reported) => {
  expect(await offered(FILE, { ...reported, suggested_fix: 'Mend it.' })).toMatchObject({
    suggestion: '',
    suggestedFix: `Mend it.\n\n\`\`\`\n${reported.suggestion}\n\`\`\``,
  });
});

it.each(['return items[1]', '        return items[1]  \n'])(
  'leaves out code that changes nothing',
  async (suggestion) => {
    expect(await offered(FILE, { ...RETURN, suggestion })).toMatchObject({ suggestion: '', suggestedFix: '' });
  },
);

/** Nested blocks of statements, each with a number of its own. */
const programs = fc
  .record({ unit: fc.constantFrom('  ', '    ', '\t'), steps: fc.array(fc.nat(3), { minLength: 8, maxLength: 16 }) })
  .map(({ unit, steps }) => {
    let depth = 0;
    const lines = steps.map((step, at) => {
      if (step === 0 && depth > 0) return `${unit.repeat(--depth)}}`;
      const indent = unit.repeat(step === 1 ? depth++ : depth);
      return indent + (step === 1 ? `if (size(v${at}) + 1 > max) {` : `total = add(size(v${at}) + 1, total);`);
    });
    return [...lines, ...Array.from({ length: depth }, () => `${unit.repeat(--depth)}}`)];
  });

/** How far above and below the faulty line the model's quote, range and code each reach. */
const reach = fc.tuple(fc.nat(2), fc.nat(2));
const habits = fc.record({
  at: fc.nat(),
  quote: fc.oneof(reach, fc.constant('part')),
  range: reach,
  code: fc.oneof(reach, fc.constantFrom('part', 'as quoted', 'as quoted')),
  slip: fc.constantFrom(0, 0, 1, -2),
  form: fc.constantFrom('exact', 'exact', 'trimmed', 'dedented', 'fenced'),
});

const FORMS = {
  exact: (code) => code,
  trimmed: (code) => code.trim(),
  dedented: (code) => code.replace(new RegExp(`^${/^\s*/.exec(code)[0]}`, 'gm'), ''),
  fenced: (code) => `\`\`\`js\n${code}\n\`\`\``,
};

it('never offers a replacement that gives another file than the model meant', async () => {
  let applications = 0;
  const property = fc.asyncProperty(programs, habits, async (lines, { at, quote, range, code, slip, form }) => {
    const faulty = lines.flatMap((line, index) => (line.includes('+ 1') ? index : []));
    const index = faulty[at % faulty.length];
    const meant = lines.with(index, lines[index].replace(' + 1', ''));
    const part = (file, extent) =>
      extent === 'part'
        ? /size\(\w+\)(?: \+ 1)?/.exec(file[index])[0]
        : file.slice(Math.max(index - extent[0], 0), index + extent[1] + 1).join('\n');

    const finding = await offered(lines, {
      quote: part(lines, quote),
      line: Math.max(index + 1 - range[0] + slip, 1),
      end_line: Math.max(index + 1 + range[1] + slip, 1),
      suggestion: FORMS[form](part(meant, code === 'as quoted' ? quote : code)),
    });

    if (finding.suggestion === '') return assert.match(finding.suggestedFix, /size\(v\d+\)(?! \+)/);
    applications++;
    assert.deepEqual(applied(lines, finding), meant);
  });
  await fc.assert(property, { seed: 12, numRuns: 1000 });

  expect(applications).toBeGreaterThan(20);
});
