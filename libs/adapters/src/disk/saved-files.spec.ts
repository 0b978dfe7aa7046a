import { describe, expect, it } from '@jest/globals';
import { layerPolicy, matcherFor, parseOrgPolicy, readConfig, readProfile, treeFiles } from '@pragent/domain';
import { diskFiles, skillLoader } from '@pragent/skills';
import { reviewLocally, withBug } from '@pragent/testing/memory-ports';
import { fileWith } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
import { contentOf } from '../git/file-content';
import { loadCases } from './eval-cases';

/** One file, as git's blob or the work tree gives it. */
const treeWith = (name, bytes) => ({
  read: async (path) => (path === name ? contentOf(path, { size: bytes.length, bytes }, Infinity) : undefined),
  entries: async () => [{ path: name, kind: 'file' }],
});

async function skillAt(path, files) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const [skill] = await skillLoader({ toolNames: [], warn }).named({ skills: [path], folders: [] }, files);
  return { ...skill, source: undefined, warnings };
}

const POLICY = 'max_comments: 3\nsensitive_paths:\n  - "données/**"\n  - "*.pem"\nwaivers: { users: ["ann", "bob"] }\n';
const KEYS = 'name: api\npaths:\n  - "données/**"\n  - "*.go"\n';
const ANALYZER = `${KEYS}prompt: Look.\n`;
const SKILL = `---\n${KEYS}---\nLook.\n`;

/** Each has the same shape from its first key on: a key, a list, and a value with an accent on the third line. */
const FILES = [
  ['a config', POLICY, async (bytes) => (await readConfig(treeWith('.pragent/config.yml', bytes))).values],
  ['a policy', POLICY, async (bytes) => parseOrgPolicy('o', await diskFiles.read(fileWith('o', bytes))).layer.values],
  [
    'a profile',
    'version: 1\nrisk_paths:\n  - "données/**"\n  - "*.tf"\n',
    (bytes) => readProfile(treeWith('.pragent/profile.yml', bytes)),
  ],
  ['an analyzer on disk', ANALYZER, (bytes) => skillAt(fileWith('a.yml', bytes), diskFiles)],
  ['an analyzer in git', ANALYZER, (bytes) => skillAt('a.yml', treeFiles(treeWith('a.yml', bytes)))],
  ['a skill on disk', SKILL, (bytes) => skillAt(fileWith('a.md', bytes), diskFiles)],
  ['a skill folder in git', SKILL, (bytes) => skillAt('a', treeFiles(treeWith('a/SKILL.md', bytes)))],
  [
    'an eval case',
    'version: 1\nafter:\n  "données.js": "a();"\n  "*.js": "b();"\nexpected: []\n',
    (bytes) => loadCases([fileWith('a.yml', bytes)], []),
  ],
];

const utf16 = (text) => Buffer.from(text, 'utf16le');

describe.each(FILES)('%s', (_, text, readBytes) => {
  const read = async (saved) => readBytes(Buffer.from(saved));
  const above = text.startsWith('---') ? 1 : 0;

  it.each([
    ['a byte-order mark', `\ufeff${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['UTF-16', utf16(`\ufeff${text}`)],
    ['big-endian UTF-16', utf16(`\ufeff${text}`).swap16()],
    ['no-break spaces', text.replaceAll(' ', '\u00a0').replaceAll('\n', '\u00a0\n')],
    ['ideographic and zero-width spaces', text.replaceAll('  ', '\u3000').replace(/^(?=\w+:)|(?<=")$/gm, '\u200b')],
    ['curly quotes', text.replace(/"(.*?)"/g, '“$1”')],
  ])('reads the same with %s', async (__, saved) => {
    expect(await read(saved)).toEqual(await read(text));
  });

  it.each([
    ['Windows-1252', Buffer.from(text, 'latin1'), 3, 'is not UTF-8 text'],
    ['a tab', text.replace('  ', '\t'), 3, 'is indented with a tab'],
    ['an unquoted glob', text.replace(/"(\*.*?)"/, '$1'), 4, 'put quotes around a pattern'],
    ['a key twice', text.replace(/^\w+: .*\n/m, '$&$&'), 2, '\\w+ is set twice'],
    ['no space after a colon', text.replace(': ', ':'), 1, 'put a space after the colon'],
    ['an equals sign', text.replace(': ', ' = '), 1, 'write "key: value"'],
    ['a conflict', text.replace('  ', `${'<'.repeat(7)} HEAD\n  `), 3, 'has a conflict marker'],
  ])('names the line and the cause for %s', async (__, saved, line, cause) => {
    await expect(read(saved)).rejects.toThrow(new RegExp(`, line ${line + above}: ${cause}`));
  });

  it('is refused in UTF-16 without its mark, and inside a code fence', async () => {
    await expect(read(utf16(text))).rejects.toThrow('is not UTF-8 text; save it as UTF-8');
    await expect(read(`\`\`\`\n${text}\`\`\`\n`)).rejects.toThrow('line 1: starts with a code fence');
  });
});

describe('YAML', () => {
  const policyIn = (text) => layerPolicy([parseOrgPolicy('org.yml', text).layer]).policy;

  it.each([
    ['an empty document at each end', `---\n# Ours\n---\n${POLICY}---\n`],
    ['a comment that is not UTF-8', `# \ufffdquipe\n${POLICY} # caf\ufffd`],
    ['names with commas between them', POLICY.replace(/waivers.*/, 'waivers:\n  users: ann, bob')],
    ['a merge key', POLICY.replace('{ users', '{ <<: { allow_author: true }, users')],
  ])('reads the same with %s', (_, text) => {
    expect(policyIn(text)).toEqual(policyIn(POLICY));
  });

  it.each([
    ['sensitive_paths:\n  – a\n  – b', 'line 2: start each item of a list with "- "'],
    ['sensitive_paths:\n  -a', 'line 2: start each item of a list with "- "'],
    ['sensitive_paths:\n  * a', 'line 2: start each item of a list with "- "'],
    ['sensitive_paths:\n  - !a/**', 'line 2: put quotes around a value that starts with !'],
    ['sensitive_paths:\n  - {a,b}/**', 'line 2: put quotes around a pattern that starts with a bracket'],
    ['sensitive_paths:\n  - "src\\keys"', 'line 2: a backslash in double quotes'],
    ['# Keep: *.pem\nsensitive_paths: [a,\n  *.pem]', 'line 3: put quotes around a pattern that starts with *'],
    ['waivers:\n  users: [@ann]', 'line 2: put quotes around a value that starts with @'],
    ['waivers:\n  users: [“ann, bob”]', 'line 2: has curly quotes'],
    ['comment:\n  inline:all', 'line 2: put a space after the colon'],
    ['\nmax_comments：3', 'line 2: write "key: value"'],
    ['// Ours\nmax_comments: 3', 'line 1: start a comment with #'],
    ['language: "de\nmax_comments: 3', 'a quote is never closed'],
    ['min_confidence: 0,7', 'write a plain number'],
    ['max_cost_usd: $5', 'write a plain number'],
    ['rules:\n  allow:\n    - path: a', 'line 3: rules.allow.path: unknown key; did you mean paths?'],
  ])('names the cause in %j', (text, message) => {
    expect(() => policyIn(text)).toThrow(message);
  });

  it('matches a name however its accents are stored', () => {
    expect(matcherFor(['données/**'.normalize('NFD')])('données/a')).toBe(true);
    expect(matcherFor(['données/**'])('données/a'.normalize('NFD'))).toBe(true);
  });
});

describe('front matter', () => {
  const read = (text) => skillAt('a.md', treeFiles(treeWith('a.md', Buffer.from(text))));

  it.each([
    `<!--\nOur licence\n-->\n\n${SKILL}`,
    SKILL.replaceAll('---', '—'),
    SKILL.replace('---\nLook', '...\nLook'),
  ])('is found in %j', async (text) => {
    expect(await read(text)).toEqual(await read(SKILL));
  });

  it.each([
    [SKILL.slice(4), 'line 1: has front matter that never begins'],
    [`\n---\n${KEYS}Look.`, 'line 2: has front matter that never ends'],
    ['+++\nname = "api"\n+++\nLook.', 'line 1: has front matter in TOML'],
    ['---\ndescription: Use when: editing\n---\nLook.', 'line 2: put quotes around a value that has ": " in it'],
    ['---\nname: a\nprompt: ./absent.md\n---\n', 'line 3: prompt: absent.md does not exist'],
  ])('names the cause in %j', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  it('is not looked for in instructions that only show some', async () => {
    const body = `Pages start like this:\n\n\`\`\`\n${SKILL}\`\`\``;

    expect(await read(body)).toMatchObject({ name: 'a', paths: [], body });
  });
});

describe('a review', () => {
  const review = (before, options) =>
    reviewLocally({ ...withBug(before), script: reporting([]), flags: { tier: 'lite' }, ...options });

  it.each([
    ['required:\n    - security\n    - tsets', 'line 4: skills.required: there is no skill "tsets"'],
    ['packages: []\n  disabled: tsets', 'line 3: skills.disabled: there is no skill "tsets"'],
    ['packages:\n    - absent', 'line 3: skills.packages: "absent" is not installed'],
    ['required:\n    - security\n    - ./absent.md', 'line 4: skills.required: '],
  ])('names the line of a wrong name in %j', async (keys, message) => {
    const text = `skills:\n  ${keys}\n`;
    const underPolicy = { files: { '/org.yml': text }, flags: { orgPolicy: '/org.yml' } };

    await expect(review({ '.pragent/config.yml': text })).rejects.toThrow(`.pragent/config.yml, ${message}`);
    await expect(review({}, underPolicy)).rejects.toThrow(`/org.yml, ${message}`);
  });

  it('uses instructions that are not UTF-8, and says on which line', async () => {
    const { warnings, events } = await review({ 'AGENTS.md': 'Use tabs.\rAsk Ren\ufffd.\r' });

    expect(warnings).toContain('AGENTS.md, line 2: is not UTF-8 text; save it as UTF-8.');
    expect(events.find(({ type }) => type === 'planned').instructions.text).toBe('Use tabs.\nAsk Ren\ufffd.');
  });
});
