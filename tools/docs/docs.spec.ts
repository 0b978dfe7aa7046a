import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { WORKSPACE } from '@pragent/testing/pragent';

const read = (path) => readFileSync(join(WORKSPACE, path), 'utf8');
const pages = ['README.md', ...readdirSync(join(WORKSPACE, 'docs'), { recursive: true }).map((name) => `docs/${name}`)];

const links = pages
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) =>
    [...read(page).matchAll(/\[([^\]]+)\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, text, target, anchor]) => ({
      page,
      text,
      anchor,
      path: target ? join(dirname(page), target) : page,
    })),
  );

const anchorsOf = (path) =>
  [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it('links only to files and headings that exist', () => {
  const leadsSomewhere = ({ path, anchor }) =>
    existsSync(join(WORKSPACE, path)) && (!anchor || anchorsOf(path).includes(anchor));

  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});

it('lists every page of the three paths in the index', () => {
  const listed = links.filter(({ page }) => page === 'docs/README.md').map(({ path }) => path);
  const manual = pages.filter((page) => /^docs\/(get-started|guides|reference)\//.test(page));

  expect(manual).not.toEqual([]);
  expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
});

it('quotes a real test for each security promise', () => {
  const tests = links.filter(({ page, path }) => page === 'docs/reference/security.md' && path.endsWith('.spec.ts'));

  expect(tests).not.toEqual([]);
  expect(tests.filter(({ path, text }) => !read(path).includes(text))).toEqual([]);
});

it('has reference pages that match the schemas and the help', () => {
  const check = spawnSync(process.execPath, ['tools/docs/main.mjs', '--check'], { cwd: WORKSPACE, encoding: 'utf8' });
  expect(check).toMatchObject({ stderr: '', status: 0 });
});
