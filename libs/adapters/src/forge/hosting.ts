import type { Person } from '@pragent/domain';
import type { RepositoryAddress } from './connection';

/** What a webhook asks of the server. Nothing in it is trusted beyond naming a pull request. */
export type WebhookEvent =
  | { readonly kind: 'ignored'; readonly reason: string }
  | {
      /** `review` also stands for a label and for a `/pragent` command; `close` for a merge too. */
      readonly kind: 'review' | 'close';
      /** Such as `push`, `label` or `command`. */
      readonly trigger: string;
      readonly repo: string;
      readonly number: number;
      readonly sender: Person;
      readonly draft: boolean;
      /** Absent where the payload does not say. */
      readonly headId?: string;
    };

export interface Delivery {
  /** Names in lower case. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Buffer;
}

export type WebhookReading =
  WebhookEvent | { readonly kind: 'unsigned' } | { readonly kind: 'malformed'; readonly reason: string };

export interface OpenPullRequestSummary {
  readonly number: number;
  readonly headId: string;
  readonly draft: boolean;
  /** Milliseconds since the epoch. */
  readonly createdAt: number;
  readonly updatedAt: number;
}

export type Credentials =
  | { readonly token: string }
  /** A GitHub App. */
  | { readonly appId: string; readonly privateKey: string };

export interface HostConnection extends Omit<RepositoryAddress, 'repo'> {
  readonly credentials: Credentials;
  readonly webhookSecret: string;
  readonly retryDelayMs: number;
}

/** A whole forge, as the server sees it. One lives as long as the process. Methods reject with a `ForgeError`. */
export interface ForgeHost {
  /** Checks the signature in constant time before it parses anything. Never throws, and calls nothing. */
  readWebhook(delivery: Delivery): WebhookReading;
  /** Who the credentials act as. Remembered once known. */
  identity(signal: AbortSignal): Promise<Person>;
  /** A token that is good for this repository for at least half an hour. */
  tokenFor(repo: string, signal: AbortSignal): Promise<string>;
  /** Every repository that the credentials are a member of, or installed on, and that takes pull requests. */
  listRepositories(signal: AbortSignal): Promise<readonly string[]>;
  listOpenPullRequests(repo: string, signal: AbortSignal): Promise<readonly OpenPullRequestSummary[]>;
}
