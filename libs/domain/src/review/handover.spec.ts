import { describe, expect, it } from '@jest/globals';
import { historyFromHandover, readCarried, readPrevious, readRejections } from '../review/handover';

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

    expect(history.recall({ skill: 'constructor', skills: ['constructor'] })).toMatchObject({
      findings: [],
      rejections: [],
    });
  });
});
