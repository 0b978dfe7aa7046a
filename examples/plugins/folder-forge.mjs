import { readFile, writeFile } from 'node:fs/promises';

/**
 * The smallest forge: a pull request is a folder with a `request.json`, and the review is written beside it.
 * Run `pragent --pr file:///path/to/folder/` in a clone that has the commits.
 *
 * @type {import('pragent').Plugin}
 */
export default {
  forges: [{ name: 'folder', open: ({ url }) => (url?.startsWith('file:') ? folderForge(url) : undefined) }],
};

/** @returns {import('pragent').Forge} */
function folderForge(url) {
  const file = (name) => new URL(name, url);
  const bot = { id: 'pragent', login: 'pragent' };
  const summary = (body) => ({ id: '1', kind: 'conversation', author: bot, isOwn: true, edited: false, body, url });

  return {
    key: url,
    remote: { url, headRef: 'HEAD' },
    traits: { commentLimit: { size: 1_000_000, unit: 'bytes' }, statusByDefault: true },
    async readPullRequest() {
      const { title, base, head } = JSON.parse(await readFile(file('request.json'), 'utf8'));
      const branches = { targetBranch: 'main', defaultBranch: 'main', baseId: base, targetId: base, headId: head };
      const author = { id: 'author', login: 'author' };
      return {
        ...branches,
        title,
        description: '',
        author,
        state: 'open',
        draft: false,
        fromFork: false,
        labels: [],
        url,
      };
    },
    linkTo: () => '',

    listComments: () =>
      readFile(file('review.md'), 'utf8').then(
        (body) => [summary(body)],
        () => [],
      ),
    createComment: (body) => writeFile(file('review.md'), body).then(() => summary(body)),
    editComment: (_, body) => writeFile(file('review.md'), body),
    ensureStatus: (_, status) => writeFile(file('status.json'), JSON.stringify(status)),

    // A folder has no people and no inline comments.
    canWrite: async () => false,
    whoLabelled: async () => undefined,
    listThreads: async () => [],
    createThreads: async () => [],
    editThread: async () => {},
    setResolved: async () => {},
  };
}
