import { describe, expect, it } from '@jest/globals';
import { aFailure, aFinding, aReview, aSkillReview } from '@pragent/testing/review-factories';
import fc from 'fast-check';
import { createRedactor } from './redactor';

const base64 = (text, alphabet = 'base64') => Buffer.from(text).toString(alphabet);

describe('a known secret', () => {
  const anySecret = fc.string({
    unit: fc.constantFrom(...'abcXYZ019 /+=&?%"\\~!\'é😀\t'),
    minLength: 8,
    maxLength: 40,
  });

  it('never survives in any of its encodings', () => {
    fc.assert(
      fc.property(anySecret, (secret) => {
        const { text } = createRedactor([secret]);
        for (const written of [
          secret,
          encodeURIComponent(secret),
          encodeURI(secret),
          new URLSearchParams({ q: secret }).toString().slice(2),
          JSON.stringify(secret).slice(1, -1),
          JSON.stringify(JSON.stringify(secret).slice(1, -1)).slice(1, -1),
          base64(secret),
          base64(secret, 'base64url'),
        ]) {
          expect(text(`<${written}>`)).toMatch(/^<\[redacted\].?>$/);
        }
      }),
      { seed: 1 },
    );
  });

  it('is hidden inside base64 at any alignment', () => {
    fc.assert(
      fc.property(anySecret, fc.string({ maxLength: 9 }), fc.string({ maxLength: 9 }), (secret, before, after) => {
        const left = createRedactor([secret]).text(base64(before + secret + after));
        expect(left).toContain('[redacted]');
        expect(left.replaceAll('[redacted]', '').length).toBeLessThanOrEqual(((before + after).length * 4) / 3 + 5);
      }),
      { seed: 2 },
    );
  });

  it.each([
    ['overlapping ones', ['abcdefgh12', 'gh12345678'], 'x abcdefgh12345678 y', 'x [redacted] y'],
    ['one inside another', ['long-secret-value', 'g-secret'], 'long-secret-value', '[redacted]'],
    ['one that overlaps itself', ['abababab'], 'ababababab!', '[redacted]!'],
    ['each line', ['first-line\r\n  second-line\n'], 'a second-line, first-line', 'a [redacted], [redacted]'],
    ['one that is part of the mark', ['redacted'], 'redacted [redacted]', '[redacted] [redacted]'],
    ['none that is short', ['1234567', ''], 'id 1234567', 'id 1234567'],
    ['half a surrogate pair', ['broken-\ud83d'], 'broken-\ud83d', '[redacted]'],
  ])('hides %s', (_, secrets, input, output) => {
    expect(createRedactor(secrets).text(input)).toBe(output);
  });

  it('can be added later, to one redactor only', () => {
    const redactor = createRedactor([]);
    expect(redactor.text('found-in-diff')).toBe('found-in-diff');
    redactor.add('found-in-diff');
    expect(redactor.text('found-in-diff')).toBe('[redacted]');
    expect(createRedactor([]).text('found-in-diff')).toBe('found-in-diff');
  });
});

describe('an unknown credential', () => {
  const { text } = createRedactor(['known-part']);

  it.each([
    ['sent Bearer eyJhbGciOi.J9abc-_.x.', 'sent Bearer [redacted].'],
    ['Authorization: Bearer lettersonly', 'Authorization: Bearer [redacted]'],
    ['{"authorization":"Basic dXNlcjpwYXNz"}', '{"authorization":"Basic [redacted]"}'],
    ['Bearer aaa.known-part.bbb', 'Bearer [redacted]'],
    ['https://bot:p@ss@example.com/a@b', 'https://[redacted]@example.com/a@b'],
    ['redis://:pw@cache:6379', 'redis://[redacted]@cache:6379'],
    ['https://a1b2c3d4e5f6@example.com', 'https://[redacted]@example.com'],
    ['GET /v1?key=AIzaSomething&alt=sse', 'GET /v1?key=[redacted]&alt=sse'],
    ['/x?a=1&private_token=abcd%2Befgh#top', '/x?a=1&private_token=[redacted]#top'],
  ])('is hidden in %s', (input, output) => {
    expect(text(input)).toBe(output);
  });

  it.each([
    'Bearer authentication is used, with a bearer token.',
    'Authorization: `Bearer ${token}`',
    'Authorization: Bearer YOUR_API_TOKEN',
    "'Bearer ' + accessToken",
    'https://${user}:${password}@example.com',
    'ssh://git@example.com/repo.git and https://example.com:8080/@scope',
    '/search?key=name&api_key=${apiKey}',
  ])('is not seen in %s', (input) => {
    expect(text(input)).toBe(input);
  });
});

it('changes nothing the second time', () => {
  const parts = ['Bearer ', 'authorization: ', 'https://', 'u:', '@', '?key=', '&', 'secret-12', 'x9', '.', ' ', '/'];
  const { text } = createRedactor(['secret-12', 'redacted']);
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...parts, '[redacted]', 'abcdefgh'), maxLength: 12 }), (input) => {
      expect(text(text(input))).toBe(text(input));
    }),
    { seed: 3, numRuns: 5000 },
  );
});

it('gets through long repetitive text', () => {
  const { text } = createRedactor(['a'.repeat(2000)]);
  expect(text('a'.repeat(500_000))).toBe('[redacted]');
  for (const unit of ['://', 'Bearer ', '?key=&', 'authorization:']) {
    expect(text(unit.repeat(50_000))).toBe(unit.repeat(50_000));
  }
});

it('redacts every string and key of a transcript', () => {
  const transcript = [{ id: 'top-secret', 'top-secret': [1, null, { status: 'is top-secret' }] }];
  expect(createRedactor(['top-secret']).deep(transcript)).toEqual([
    { id: '[redacted]', '[redacted]': [1, null, { status: 'is [redacted]' }] },
  ]);
});

it('redacts the text of a review, and leaves its structure alone', () => {
  const reviewSaying = (word) =>
    aReview({
      tier: 'oversized',
      skills: [
        aSkillReview({
          findings: [aFinding({ explanation: word, fingerprint: 'abcdef123456' })],
          suppressed: [{ ...aFinding(), reason: 'low_confidence', detail: word }],
          dismissed: [{ ...aFinding(), by: 'someone', reason: word }],
          failures: [aFailure({ kind: 'provider_error', message: word })],
          files: { skipped: [{ path: 'a.lock', rule: 'lockfile' }] },
        }),
      ],
    });
  const { head } = aReview();
  const secrets = ['blocking', 'low_confidence', 'provider_error', 'lockfile', 'oversized', 'abcdef123456', head];

  expect(createRedactor(secrets).review(reviewSaying('blocking'))).toEqual(reviewSaying('[redacted]'));
});
