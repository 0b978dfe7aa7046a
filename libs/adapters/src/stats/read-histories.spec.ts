import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { aRunRecord, jsonLines } from '@pragent/testing/record-factories';
import { fileWith } from '@pragent/testing/samples';
import { tempDir } from '@pragent/testing/temp-dir';
import { findHistories, readHistories } from './read-histories';

const read = (content) =>
  readHistories([fileWith('runs.jsonl', content)], { by: 'repo' }, new AbortController().signal);

// A title may hold what looks like the start of a record, or what some readers take for a line end.
const FINDING = { type: 'finding', schema_version: 1, repo: 'acme/shop', title: 'Sends {"type":"run"}\u2028twice' };
const [FIRST, SECOND] = [jsonLines([aRunRecord(), FINDING]), jsonLines([aRunRecord()])];
const TORN = jsonLines([aRunRecord()]).slice(0, 90);

describe('a history', () => {
  it.each([
    ['CRLF', (FIRST + SECOND).replaceAll('\n', '\r\n')],
    ['a BOM before each part', `\ufeff${FIRST}\ufeff${SECOND}`],
    ['blank lines', `\n${FIRST} \n\n${SECOND}\n`],
    ['no line end after either part', FIRST.trim() + SECOND.trim()],
  ])('reads the same with %s', async (_, content) => {
    expect(await read(content)).toEqual({ report: (await read(FIRST + SECOND)).report, warnings: [] });
  });

  it.each([
    ['a torn line', `${TORN}\n`],
    ['a torn line that the next one was joined to', TORN],
    ['zeros from a crash', '\0'.repeat(300)],
    ['a line of 3 MB', `${'x'.repeat(3e6)}\n`],
    ['JSON that is no record', 'null\n'],
    ['a cost that is text', jsonLines([aRunRecord({ cost_usd: '0.25' })])],
    ['a day that does not exist', jsonLines([aRunRecord({ started_at: '2026-02-30T10:00:00Z' })])],
  ])('loses nothing else to %s', async (_, damage) => {
    const { report, warnings } = await read(FIRST + damage + SECOND);

    expect(report).toMatchObject({ total: { runs: 2, cost_usd: 0.5 }, input: { malformed_lines: 1 } });
    expect(warnings).toEqual([
      expect.stringMatching(/^Skipped 1 torn or malformed line, the first at .*runs.jsonl:3\.$/),
    ]);
  });

  it('skips a newer version, and takes the fields and causes that this one gains', async () => {
    const { report, warnings } = await read(
      jsonLines([aRunRecord({ failures: ['eclipse'], mood: 'fine' }), aRunRecord({ schema_version: 2 })]),
    );

    expect(report).toMatchObject({ total: { runs: 1, failures: { eclipse: 1 } }, input: { newer_lines: 1 } });
    expect(warnings).toEqual([expect.stringMatching(/1 line of a newer schema_version, .*:2\. Upgrade pragent/)]);
  });

  it('keeps the lines and characters that span two reads', async () => {
    const repo = '商店'.repeat(200);
    const { report } = await read(jsonLines(Array.from({ length: 400 }, () => aRunRecord({ repo }))));

    expect(report.groups).toMatchObject([{ name: repo, runs: 400 }]);
  });

  it.each([
    ['packed', gzipSync(FIRST)],
    ['in UTF-16', Buffer.from(`\ufeff${FIRST}`, 'utf16le')],
  ])('is refused when %s', async (_, content) => {
    await expect(read(content)).rejects.toMatchObject({ code: 'usage', message: expect.stringContaining('in UTF-8') });
  });
});

it('finds each history below a folder once, outside bundles and linked folders', async () => {
  const root = tempDir();
  for (const path of ['a/runs.jsonl', 'a/bundles/x/runs.jsonl', '.b/deep/runs.jsonl', 'other.jsonl', 'named.txt']) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), '');
  }
  symlinkSync(root, join(root, 'a/loop'));
  const found = await findHistories([root, join(root, 'a'), join(root, 'named.txt')]);

  expect(found.map((path) => relative(root, path)).sort()).toEqual(['.b/deep/runs.jsonl', 'a/runs.jsonl', 'named.txt']);
});
