// An invented forge. new-forge.spec.ts copies this folder into libs/adapters/src/forge, where its imports resolve.
import { asNumber, valueOf, type ForgeDescriptor } from '../shared/descriptor';

export const anvil: ForgeDescriptor = {
  type: 'anvil',
  name: 'Anvil',
  traits: { commentLimit: { size: 30_000, unit: 'characters' }, statusByDefault: true },
  urls: {
    publicHosts: [],
    pullRequestPaths: [{ path: 'pull-requests' }],
    split(url) {
      const [, webUrl = '', project, name] = /^(.+)\/projects\/([^/]+)\/repos\/([^/]+)$/.exec(url) ?? [];
      return { webUrl, repo: `${project}/${name}` };
    },
    apiUrl: (webUrl) => `${webUrl}/rest`,
  },
  token: { variable: 'ANVIL_KEY' },
  ci: {
    systems: [
      {
        name: 'Anvil Builds',
        needs: 'ANVIL_URL and ANVIL_REPO',
        isRunning: (env) => valueOf(env, 'ANVIL_BUILD') !== undefined,
        repository: (env) => ({ type: 'anvil', webUrl: valueOf(env, 'ANVIL_URL'), repo: valueOf(env, 'ANVIL_REPO') }),
        number: (env) => asNumber(valueOf(env, 'ANVIL_PULL')),
      },
    ],
  },
  init: {
    ciName: 'anvil-builds',
    ciFiles: /^anvil\.yml$/,
    ownFolder: /^\.anvil\//,
    recipe: () => Promise.resolve('on_pull_request: npx pragent\n'),
  },
  connect: async (connection) => (await import('./client')).anvilRepository(connection),
  connectHost: async (settings, token) => (await import('./client')).anvilHost(settings, token),
};
