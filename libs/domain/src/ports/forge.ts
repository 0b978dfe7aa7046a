import type { Side } from '../model/change';
import type { DiffPosition } from '../model/diff';
import type { SizeLimit } from '../model/limits';

export interface Person {
  /** Stays the same when the login is renamed. */
  readonly id: string;
  readonly login: string;
}

export interface PullRequest {
  readonly title: string;
  readonly description: string;
  readonly author: Person;
  readonly state: 'open' | 'closed' | 'merged';
  readonly draft: boolean;
  readonly fromFork: boolean;
  readonly labels: readonly string[];
  readonly url: string;
  readonly headId: string;
  readonly targetBranch: string;
  /** The target branch's tip now. Its rules govern the review. */
  readonly targetId: string;
  /** The merge base that the forge's own diff starts from. */
  readonly baseId: string;
  readonly defaultBranch: string;
}

/** How git reaches the repository that the pull request targets. */
export interface GitRemote {
  /** Always on the forge's configured origin, never taken from a reply. */
  readonly url: string;
  /** The value of the `Authorization` header. */
  readonly authorization?: string;
  /** Such as `refs/pull/7/head`, for a server that will not serve a commit by its id. */
  readonly headRef: string;
}

export interface Comment {
  /** Unique among all of the pull request's comments, of both kinds. */
  readonly id: string;
  readonly kind: 'conversation' | 'inline';
  readonly author: Person;
  /** Whether the token's identity wrote it. Other people may still have edited it. */
  readonly isOwn: boolean;
  readonly edited: boolean;
  readonly body: string;
  readonly url: string;
}

/** An inline comment that the token's identity started. */
export interface Thread {
  readonly id: string;
  readonly body: string;
  readonly resolved: boolean;
  /** Whether anyone else has written in it. */
  readonly hasReplies: boolean;
}

/** What others did on a `Thread`. The token's own identity is never among them. */
export interface ThreadFeedback {
  readonly body: string;
  /** Who reacted to its first comment. */
  readonly thumbsUp: readonly Person[];
  readonly thumbsDown: readonly Person[];
  readonly resolvedBy: Person | undefined;
}

export interface InlineDraft {
  readonly body: string;
  readonly path: string;
  /** Differs from `path` for a renamed file. */
  readonly basePath: string;
  /** Both in one hunk, and equal for a single line. A forge without ranges anchors at `end`. */
  readonly start: DiffPosition;
  readonly end: DiffPosition;
}

export interface CommitStatus {
  readonly name: string;
  readonly state: 'success' | 'failure' | 'error';
  /** The adapter shortens it to the forge's limit. */
  readonly description: string;
  readonly url: string;
}

export interface AccessCheck {
  /** Such as "set commit statuses". */
  readonly right: string;
  /** `unknown` when the forge tells only by trying. */
  readonly granted: boolean | 'unknown';
  readonly fix: string;
}

export type ForgeErrorKind =
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  /** The forge understood the request, and will never accept it. */
  | 'rejected'
  /** A network fault, a rate limit or a server error that outlasted the retries. */
  | 'unavailable';

/** The message is one line that names the request, the forge's answer and, where there is one, the fix. */
export class ForgeError extends Error {
  override readonly name = 'ForgeError';

  constructor(
    readonly kind: ForgeErrorKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface ForgeTraits {
  readonly commentLimit: SizeLimit;
  /** Whether to set a commit status when the config does not say. */
  readonly statusByDefault: boolean;
  /** The info string of a fence that replaces the `lines` lines of an inline comment. Absent without one-click fixes. */
  readonly suggestionFence?: (lines: number) => string;
}

export interface ChangeReader {
  /** Names the forge, repository and number, the same however the pull request was reached. */
  readonly key: string;
  readonly remote: GitRemote;
  readPullRequest(): Promise<PullRequest>;
  /** A page that shows these lines of a file at a commit. */
  linkTo(commit: string, path: string, line: number | null, endLine: number | null): string;
}

export interface FeedbackReader {
  /** From every page, oldest first, without the forge's own system notes. */
  listComments(): Promise<readonly Comment[]>;
  listThreads(): Promise<readonly Thread[]>;
  /** Of every thread. Without it, dismissals and fixes are the only feedback. */
  listThreadFeedback?(): Promise<readonly ThreadFeedback[]>;
  /** Whether the person may push to the repository. When the forge leaves it in doubt, the answer is no. */
  canWrite(person: Person): Promise<boolean>;
  /** Who last added this label. */
  whoLabelled(label: string): Promise<Person | undefined>;
}

export interface Publisher {
  readonly traits: ForgeTraits;
  /** When a reply is lost, looks for the comment before it sends it again. */
  createComment(body: string): Promise<Comment>;
  editComment(comment: Comment, body: string): Promise<void>;
  /**
   * Posts each draft at most once, with as few notifications as the forge allows, and never approves or rejects.
   * Resolves to the drafts that were refused: one bad position costs no other draft.
   */
  createThreads(
    pullRequest: PullRequest,
    drafts: readonly InlineDraft[],
  ): Promise<readonly { readonly draft: InlineDraft; readonly reason: string }[]>;
  editThread(thread: Thread, body: string): Promise<void>;
  /** Does nothing on a forge that has no way to do it. */
  setResolved(thread: Thread, resolved: boolean): Promise<void>;
  /** Changes nothing when the commit already has this very status. */
  ensureStatus(commit: string, status: CommitStatus): Promise<void>;
}

/** One pull request on one forge. Every method rejects with a `ForgeError`. */
export interface Forge extends ChangeReader, FeedbackReader, Publisher {}

/** One repository on one forge, as a token sees it. */
export interface ForgeRepository {
  pullRequest(number: number): Forge;
  /** Writes nothing. `identity` is a login, or a description where the forge will not tell. */
  checkAccess(): Promise<{ readonly identity: string; readonly checks: readonly AccessCheck[] }>;
}

export const sideOf = ({ head }: DiffPosition): Side => (head === undefined ? 'base' : 'head');
