import { describe, expect, it } from '@jest/globals';
import { parseProfile, profileSchema } from '@pragent/domain';
import fc from 'fast-check';
import { compact, profileText } from './profile-text';
import { scanned } from './sources';

const [MONDAY, FRIDAY] = ['2026-08-03T00:00:00Z', '2026-08-07T00:00:00Z'];
const write = (scan, existing?, date = MONDAY) =>
  profileText(scanned(profileSchema.parse(scan)), { generated_at: date, generator: 'pragent 1' }, existing);

const SCAN = {
  languages: [{ name: 'go', share: 1, roots: ['api/'] }],
  build: { test: 'go test ./...', lint: 'golangci-lint run' },
  modules: [{ path: 'api', owners: ['@a'] }, { path: 'cart' }, { path: 'old' }],
  risk_paths: ['api/auth/**', 'db/**'],
  existing_tooling: { ci: 'drone' },
};

describe('a refresh', () => {
  it('keeps what people added, changed, deleted and commented, and takes what the scan changed', () => {
    const edited = write(SCAN)
      .replace('test: go test ./...', 'test: make check # needs Docker')
      .replace('  lint: golangci-lint run\n', '')
      .replace('- { path: cart }', '# Ask before changing.\n  - { path: cart, role: money-path }')
      .replace('  - db/**', '  - "**/keys/**"')
      .concat('conventions:\n  naming: short\n');
    const later = {
      languages: [
        { name: 'go', share: 0.8, roots: ['api/'] },
        { name: 'rust', share: 0.2, roots: [] },
      ],
      build: { install: 'go mod download', test: 'gotestsum', lint: 'make lint' },
      modules: [{ path: 'api', owners: ['@b'] }, { path: 'cart', owners: ['@c'] }, { path: 'new' }],
      risk_paths: ['db/**', 'infra/**'],
      existing_tooling: { ci: ['drone', 'jenkins'] },
    };

    const text = write(later, edited, FRIDAY);

    expect(parseProfile(text)).toEqual(
      profileSchema.parse({
        ...later,
        generated_at: FRIDAY,
        generator: 'pragent 1',
        build: { test: 'make check', install: 'go mod download' },
        modules: [
          { path: 'api', owners: ['@b'] },
          { path: 'cart', role: 'money-path', owners: ['@c'] },
          { path: 'new' },
        ],
        conventions: { naming: 'short' },
        risk_paths: ['**/keys/**', 'infra/**'],
      }),
    );
    expect(text).toMatch(/make check # needs Docker\n[^]*# Ask before changing\.\n {2}- \{ path: cart/);
    expect(write(later, text, FRIDAY)).toBe(text);
  });

  it('keeps an entry with an edit or a comment, even when the scan no longer finds it', () => {
    const edited = write(SCAN)
      .replace('path: old', 'path: old, role: legacy')
      .replace('- db/**', '- db/** # back soon');
    const text = write({}, edited);
    expect(parseProfile(text)).toMatchObject({ languages: [], modules: [{ path: 'old' }], risk_paths: ['db/**'] });
    expect(text).toContain('# back soon');
  });

  it('changes only the date when nothing changed, whatever the spacing and the line ends', () => {
    const edited = write(SCAN)
      .replace('test: go', 'test:      go')
      .replace('[ api/ ]', 'api/')
      .replaceAll('\n', '\r\n');
    expect(write(SCAN, edited, FRIDAY)).toBe(edited.replace(MONDAY, FRIDAY));
  });

  it.each([
    'build: { test: make check }\nrisk_paths: keys/**\nmodules: { path: ./api/, role: critical }\n',
    '{"build": {"test": "make check"}, "risk_paths": ["keys/**"], "modules": [{"path": "api", "role": "critical"}]}',
    'languages:\nbuild:\n  test: make check\nrisk_paths: [keys/**]\nmodules:\n- path: api\n  role: critical\n  owners:\n',
  ])('only adds to a profile that was written by hand: %j', (byHand) => {
    expect(parseProfile(write(SCAN, byHand))).toMatchObject({
      languages: SCAN.languages,
      build: { test: 'make check', lint: 'golangci-lint run' },
      modules: [{ role: 'critical', owners: ['@a'] }, { path: 'cart' }, { path: 'old' }],
      risk_paths: ['keys/**', 'api/auth/**', 'db/**'],
    });
  });

  it.each(['', '# Later.\n'])('fills a file that holds only %j', (empty) => {
    const text = write(SCAN, empty);
    expect(parseProfile(text).build).toEqual(SCAN.build);
    expect(text).toContain(empty);
  });

  it('brings an unedited profile to exactly the new scan', () => {
    const name = fc.constantFrom('a', 'b c', '1', 'true', 'x: y', '#z', "it's", '@é');
    const some = (item, selector?) => fc.uniqueArray(item, { maxLength: 3, selector });
    const scans = fc.record({
      modules: some(fc.record({ path: name, owners: some(name) }), ({ path }) => path),
      build: fc.record({ test: name, lint: name }, { requiredKeys: [] }),
      risk_paths: some(name),
      existing_tooling: fc.record(
        { ci: fc.oneof(name, fc.tuple(name, name)), linters: some(name) },
        { requiredKeys: [] },
      ),
    });
    const inOrder = (value) =>
      JSON.parse(JSON.stringify(compact(value)), (_, each) =>
        Array.isArray(each) ? each.sort((a, b) => ((a.path ?? a) < (b.path ?? b) ? -1 : 1)) : each,
      );
    fc.assert(
      fc.property(scans, scans, (first, second) => {
        const text = write(second, write(first));
        expect(inOrder(parseProfile(text))).toEqual(inOrder(parseProfile(write(second))));
        expect(write(second, text)).toBe(text);
      }),
      { seed: 5, numRuns: 80 },
    );
  });
});
