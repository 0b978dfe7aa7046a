import { readFileSync, writeFileSync } from 'node:fs';
import { ForgeError } from 'pragent';
import type { Comment, CommitStatus, Forge, ForgeRequest, InlineDraft, Person, Plugin, PullRequest, Thread } from 'pragent';

/** A pull request as one JSON file. */
interface Stored {
  pullRequest: PullRequest;
  comments: Comment[];
  threads: (Thread & { draft: InlineDraft })[];
  statuses: Record<string, CommitStatus>;
}

const BOT: Person = { id: '1', login: 'bot' };

/** A class with private state, so that a caller that copies the object or unbinds a method fails. */
class FileForge implements Forge {
  readonly key = 'file:acme/shop#1';
  readonly traits = {
    commentLimit: { size: 60_000, unit: 'characters' },
    statusByDefault: true,
    suggestionFence: (lines: number) => `fix-${lines}`,
  } as const;
  readonly remote;
  readonly #file: URL;

  constructor(url: string) {
    this.#file = new URL(url);
    this.remote = { url, headRef: 'HEAD' };
  }

  #read(): Stored {
    try {
      return JSON.parse(readFileSync(this.#file, 'utf8'));
    } catch (cause) {
      throw new ForgeError('not_found', 'There is no such pull request.', { cause });
    }
  }

  #change(change: (stored: Stored) => void) {
    const stored = this.#read();
    change(stored);
    writeFileSync(this.#file, JSON.stringify(stored));
  }

  async readPullRequest() {
    return this.#read().pullRequest;
  }
  linkTo(commit: string, path: string, line: number | null, endLine: number | null) {
    return `https://files.example.com/${commit}/${path}#${line}-${endLine}`;
  }
  async listComments() {
    return this.#read().comments;
  }
  async listThreads() {
    return this.#read().threads;
  }
  async canWrite({ login }: Person) {
    return login === 'maintainer';
  }
  async whoLabelled() {
    return undefined;
  }
  async createComment(body: string) {
    const id = String(this.#read().comments.length + 1);
    const comment: Comment = { id, kind: 'conversation', author: BOT, isOwn: true, edited: false, body, url: this.remote.url };
    this.#change(({ comments }) => comments.push(comment));
    return comment;
  }
  async editComment({ id }: Comment, body: string) {
    this.#change(({ comments }) => Object.assign(comments.find((each) => each.id === id)!, { body }));
  }
  async createThreads({ headId }: PullRequest, drafts: readonly InlineDraft[]) {
    for (const draft of drafts) {
      const id = `${headId}:${draft.path}:${draft.end.head}`;
      this.#change(({ threads }) => threads.push({ id, body: draft.body, resolved: false, hasReplies: false, draft }));
    }
    return [];
  }
  async editThread({ id }: Thread, body: string) {
    this.#change(({ threads }) => Object.assign(threads.find((each) => each.id === id)!, { body }));
  }
  async setResolved({ id }: Thread, resolved: boolean) {
    this.#change(({ threads }) => Object.assign(threads.find((each) => each.id === id)!, { resolved }));
  }
  async ensureStatus(commit: string, status: CommitStatus) {
    this.#change(({ statuses }) => (statuses[commit] = status));
  }
}

function open({ url, env, signal, addSecret }: ForgeRequest): Forge | undefined {
  signal.throwIfAborted();
  addSecret(env.FILE_FORGE_TOKEN ?? '');
  return url?.startsWith('file:') ? new FileForge(url) : undefined;
}

const plugin: Plugin = {
  forges: [{ name: 'file', open }],
  sinks: [{ name: 'costs', write: (records) => void records.map((each) => each.type === 'run' && each.cost_usd) }],
  enrichers: [{ name: 'paths', enrich: (profile, { paths }) => ({ ...profile, risk_paths: [...paths] }) }],
};
export default plugin;
