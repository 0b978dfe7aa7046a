import type { Reply } from './exchange';

/** `seen` counts the distinct items so far, and `fresh` those that this reply added. */
export function nextPage({ url, headers }: Reply, seen: number, fresh: number): URL | undefined {
  const link = /<([^<>]*)>\s*;\s*rel="?next\b/.exec(headers.get('link') ?? '')?.[1];
  if (link !== undefined && URL.canParse(link, url.href)) {
    const next = new URL(link, url);
    // A forge behind a proxy may link to another name of its own. The query alone says which page is meant.
    return next.origin === url.origin ? next : new URL(next.search, url);
  }

  const numbered = headers.get('x-next-page');
  if (numbered) return atPage(url, numbered);

  // Some of Gitea's lists ignore `page`, and some totals count hidden items, so a page with nothing new is the end.
  const hasMore = fresh > 0 && seen < Number(headers.get('x-total-count'));
  return hasMore ? atPage(url, String(Number(url.searchParams.get('page') ?? 1) + 1)) : undefined;
}

function atPage(url: URL, page: string): URL {
  const next = new URL(url);
  next.searchParams.set('page', page);
  return next;
}
