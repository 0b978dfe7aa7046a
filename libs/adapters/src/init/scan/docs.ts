import { isVendored } from '@pragent/domain';
import { isTest, type Survey } from './survey';

const DOCUMENT = /\.(?:mdx?|rst|adoc|txt|ya?ml|json)$|(?:^|\/)[A-Z]+$/;

const inDocs = (names: string) => new RegExp(`^(?:docs?|documentation)/(?:[^/]+/)?(?:${names})/`, 'i');
const anywhere = (names: string) => new RegExp(`^(?:[^/]+/){0,2}?(?:${names})/`, 'i');
const page = (names: string) => new RegExp(`^(?:\\.github/|docs?/)?(?:${names})(?:\\.(?:md|rst|adoc|txt))?$`, 'i');

/** What each pattern matches of a path is the place. */
const KINDS: Readonly<Record<string, readonly RegExp[]>> = {
  guides: [/^(?:docs?|documentation)\//i, page('guide|manual|usage'), page('readme')],
  api: [inDocs('api|api-reference|references?'), /^(?:(?:api|docs?|spec)\/)?(?:openapi|swagger)\.(?:ya?ml|json)$/],
  adr: [anywhere('adrs?|architecture-decisions'), inDocs('decisions|rfcs?')],
  architecture: [page('architecture|design'), inDocs('architecture|design')],
  runbooks: [anywhere('runbooks?'), inDocs('playbooks')],
  contributing: [page('contributing')],
  changelog: [page('changelog|changes|history|news')],
};

export function scanDocs({ paths }: Survey): Record<string, string> {
  const documents = paths.filter((path) => DOCUMENT.test(path) && !isVendored(path) && !isTest(path));
  const placeOf = (pattern: RegExp) =>
    documents.flatMap((path) => pattern.exec(path)?.[0] ?? []).sort((a, b) => a.length - b.length)[0];
  return Object.fromEntries(
    Object.entries(KINDS).flatMap(([kind, patterns]) => {
      const place = patterns.map(placeOf).find(Boolean);
      return place === undefined ? [] : [[kind, place]];
    }),
  );
}
