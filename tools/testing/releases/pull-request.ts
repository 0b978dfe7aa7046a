import { createHmac } from 'node:crypto';
import { importCommits, STATE_KEY } from './release';

const REPO = 'acme/shop';
const BLOCK = /(<!-- pragent:findings v1 )([\w-]+) \w+ -->/;

/** The release's repository on a fake forge, with one pull request, at `branch`. */
export function pullRequestOn(forge, release, branch: string) {
  const token = forge.addToken('bot', { permissions: { contents: 'write' } });
  const repo = forge.addRepo(REPO, { members: { bot: 'write', author: 'write', maintainer: 'admin' } });
  importCommits(release, repo.dir);
  repo.afterPush();
  function push(name: string) {
    repo.git.setRef('refs/heads/feature', repo.git.tip(name));
    repo.afterPush();
  }
  push(branch);
  const pull = repo.openPull({ sourceBranch: 'feature', title: 'Sum the cart', description: 'Totals are in cents.' });
  const url = `${forge.webUrl}/${REPO}/${forge.type === 'gitlab' ? '-/merge_requests' : 'pull'}/1`;
  const host = new URL(forge.webUrl).host;

  return {
    repo,
    pull,
    push,
    token,
    host,
    args: ['review', '--pr', url, '--platform', forge.type],
    env: { PRAGENT_FORGE_URL: forge.webUrl, [`${forge.type.toUpperCase()}_TOKEN`]: token },

    /** The comments, and the place that their hidden block is signed for. */
    save() {
      const key = `${forge.type}:${forge.webUrl.replace('http://', '')}/${REPO}#1`;
      const place = [key, 'main', release.data('accepted/config.yml').comment.id];
      const comments = pull.comments.map(({ id, author, body, thread, reactions }) => ({
        id,
        author: author.login,
        body,
        thread: thread && { anchor: thread.anchor, resolvedBy: thread.resolvedBy?.login },
        reactions: reactions.map(({ user, emoji }) => ({ login: user.login, emoji })),
      }));
      if (comments.some(({ body }) => signed(body, place) !== body)) throw new Error('The signature has changed.');
      return { host, place, comments };
    },

    /** The signature covers the forge's port, so the block counts here only if it is signed again. */
    restore(saved, { signsAgain }) {
      const here = (text: string) => text.replaceAll(saved.host, host);
      for (const { id, author, body, thread, reactions } of saved.comments) {
        const text = signed(here(body), signsAgain ? saved.place.map(here) : ['elsewhere']);
        if (thread) pull.startThread(author, text, thread.anchor, { id });
        else pull.comment(author, text, { id });
        const comment = pull.comments.at(-1);
        if (thread?.resolvedBy) forge.resolve(comment.thread, true, forge.user(thread.resolvedBy));
        for (const { login, emoji } of reactions) forge.react(comment, login, emoji);
      }
    },
  };
}

const signed = (body: string, place: string[]) =>
  body.replace(BLOCK, (_, opening, payload) => {
    const signature = createHmac('sha256', STATE_KEY).update(JSON.stringify(['v1', place, payload]));
    return `${opening}${payload} ${signature.digest('hex')} -->`;
  });
