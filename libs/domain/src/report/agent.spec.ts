import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { historyFromHandover, readCarried, readPrevious, readRejections } from '../review/handover';
import { createRedactor } from '../review/redaction/redactor';
import { errorResult } from './result/error-result';

describe('an error result', () => {
  const SECRET = 'a-secret-of-some-length';
  const resultFor = (message, limit) =>
    errorResult({ code: 'usage', message }, { version: '1.0.0', base: '', head: '', limit }, createRedactor([SECRET]));

  it('has one plain line, with no part of a secret where it is cut', () => {
    const { message } = resultFor(`a\n\x1b[2J ${'x'.repeat(1980)}${SECRET}`).error;

    expect(message).toMatch(/^a \\u001b\[2J x+\[red.*…$/);
  });

  it('keeps its message as text in the comment', () => {
    const { markdown } = resultFor('<img src=x> @everyone\n/approve').comment;

    expect(markdown).toContain('**Cause:** &lt;img src=x> `@everyone` /approve');
  });

  it('has a comment within any limit', () => {
    const fits = fc.property(fc.string({ unit: 'grapheme' }), fc.integer({ min: 1, max: 300 }), (message, size) => {
      expect(Buffer.byteLength(resultFor(message, { size, unit: 'bytes' }).comment.markdown)).toBeLessThanOrEqual(size);
    });
    fc.assert(fits, { seed: 1 });
  });
});

describe('what a service hands over', () => {
  const resultWith = (...findings) =>
    JSON.stringify({ schema_version: 1, status: 'completed', skills: [{ name: 'a', findings }] });

  it('may have null for an empty list, and leave out what is empty', () => {
    expect(readCarried('{"a": null}').get('a')).toEqual([]);
    expect(readRejections('{"a": [{"title": "T"}]}').get('a')).toEqual([
      { file: '', title: 'T', severity: 'suggestion', reason: '' },
    ]);
    expect(readPrevious(resultWith({ title: 'T', fingerprint: 'odd', end_line: 3 })).get('a')).toMatchObject([
      { line: null, endLine: null, quote: '', category: '', fingerprint: expect.stringMatching(/^[0-9a-f]{12}$/) },
    ]);
  });

  it.each([
    [readCarried, '["a"]', 'expected an object of skills'],
    [readCarried, '{"a": "b"}', 'a: expected array'],
    [readRejections, '{"a": [{"title": "T", "severity": "high"}]}', 'a[0].severity: '],
    [readPrevious, '', 'not valid JSON'],
    [readPrevious, '{"schema_version": 1, "status": "error"}', 'status: expected a completed review'],
    [readPrevious, resultWith({ title: 'T', line: '5' }), 'skills[0].findings[0].line: '],
  ])('is refused with the place of a mistake: %#', (read, text, words) => {
    expect(() => read(text)).toThrow(words);
  });

  it('holds nothing for a skill that is named like a method of every object', () => {
    const history = historyFromHandover({ carried: readCarried('{}'), rejections: readRejections('{}') });

    expect(history.recall({ skill: 'constructor' })).toMatchObject({ findings: [], rejections: [] });
  });
});
