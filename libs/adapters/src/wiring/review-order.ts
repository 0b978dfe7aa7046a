import type { Person, PullRequest, ReviewResult } from '@pragent/domain';
import type { ForgeHost, RepositoryAddress } from '../forge';

export interface ReviewSite {
  readonly address: Omit<RepositoryAddress, 'repo'>;
  readonly host: ForgeHost;
  readonly publishes: boolean;
}

export interface ReviewTarget {
  readonly site: ReviewSite;
  readonly repo: string;
  readonly number: number;
}

/** All the reasons for which a review was asked. One that holds is enough. */
export interface Demand {
  /** The operator asked. */
  readonly always: boolean;
  /** Its labels or commands may have changed. */
  readonly unsettled: boolean;
  /** An event said that the head or the target may be new. */
  readonly ifChanged: boolean;
  /** Wrote a command, whether or not they are entitled to. */
  readonly commanders: readonly Person[];
}

export interface Standing {
  readonly isOpen: boolean;
  readonly headId: string;
  /** The head and the target branch. */
  readonly revision: string;
}

export interface ReviewOrder extends ReviewTarget {
  /** The same for every attempt, and the result's run id. */
  readonly id: string;
  readonly demand: Demand;
  /** The revision that was last reviewed. */
  readonly reviewed: string;
  /** After this one. Below 0 when the last one died with its worker, and only that is left to report. */
  readonly attemptsLeft: number;
  readonly signal: AbortSignal;
  readonly onBegin: (standing: Standing) => void;
  /** Awaited before anything is published. It may abort `signal`. */
  readonly confirm: () => Promise<void>;
  readonly warn: (message: string) => void;
}

/** All text is redacted. `reviewed` is a revision that needs no further review. */
export type Outcome =
  | { readonly kind: 'reviewed'; readonly result: ReviewResult; readonly reviewed: string }
  /** Without `reviewed` when the pull request could not be told. */
  | { readonly kind: 'failed'; readonly reason: string; readonly result: ReviewResult; readonly reviewed?: string }
  | { readonly kind: 'repeated'; readonly reviewed: string }
  | { readonly kind: 'unwanted' | 'retry'; readonly reason: string }
  /** By the signal, or because the pull request moved on. */
  | { readonly kind: 'stopped' };

/** The reason is redacted. */
export type Collected =
  | { readonly kind: 'collected'; readonly outcomes: number }
  | { readonly kind: 'failed' | 'retry'; readonly reason: string };

export interface ReviewRunner {
  /** Never rejects. */
  review(order: ReviewOrder): Promise<Outcome>;
  /** Records what people did about the pull request's findings, and calls no model. Never rejects. */
  collectFeedback(target: ReviewTarget, signal: AbortSignal, warn: (message: string) => void): Promise<Collected>;
  look(target: ReviewTarget, signal: AbortSignal): Promise<Standing>;
}

/** Names the repository in the cache. */
export const cacheKeyOf = ({ site, repo }: ReviewTarget): string => `${site.address.webUrl}/${repo.toLowerCase()}`;

export const standingOf = ({ state, headId, targetBranch }: PullRequest): Standing => ({
  isOpen: state === 'open',
  headId,
  revision: `${headId} ${targetBranch}`,
});

/** Whether the review is due without anyone's command. */
export const isDue = ({ demand, reviewed }: ReviewOrder, pullRequest: PullRequest): boolean =>
  demand.always ||
  (!pullRequest.draft && (demand.unsettled || (demand.ifChanged && standingOf(pullRequest).revision !== reviewed)));
