import {
  createRedactor,
  entitlement,
  errorResult,
  ForgeError,
  messageOf,
  ReviewError,
  toResult,
  type Forge,
  type Policy,
  type PullRequest,
  type ReviewEvent,
  type ServerTerms,
} from '@pragent/domain';
import type { RepositoryCache } from '../git/repository-cache';
import type { Plugins } from './plugins';
import { openPullRequestSubject } from './pull-request-subject';
import { recorderOf } from './record';
import { reportFailure } from './report-failure';
import { cacheKeyOf, isDue, standingOf, type Outcome, type ReviewOrder, type ReviewTarget } from './review-order';
import type { Runtime } from './runtime';
import type { Subject } from './subject';
import { runReview } from './use-cases';

/** What the reviews of one worker share. None of it comes from a repository. */
export interface Workshop
  extends Pick<Runtime, 'operator' | 'env' | 'version' | 'history'>, Omit<ServerTerms, 'reviewId'> {
  readonly secrets: readonly string[];
  readonly orgPolicy: Policy;
  readonly plugins: Plugins;
  readonly cache: RepositoryCache;
  readonly connect: (target: ReviewTarget, signal: AbortSignal, hide: (secret: string) => void) => Promise<Forge>;
}

interface Place {
  readonly forge: Forge;
  readonly pullRequest: PullRequest;
}

const NOT_ENTITLED: Outcome = { kind: 'unwanted', reason: 'Its author is not entitled to give commands.' };

export function isPermanent(error: unknown): boolean {
  if (error instanceof ForgeError) return error.kind !== 'unavailable';
  return error instanceof ReviewError && (error.code === 'usage' || error.code === 'skills_invalid');
}

/** One attempt at one review on the server, with a runtime and a redactor of its own. */
export class ReviewAttempt {
  private readonly runtime: Runtime;
  private place: Place | undefined;
  /** The org's, until the repository's has been read. */
  private policy: Policy;
  private providerOutage: string | undefined;

  constructor(
    private readonly order: ReviewOrder,
    private readonly workshop: Workshop,
  ) {
    const { operator, env, version, history, secrets, orgPolicy } = workshop;
    const observe = (event: ReviewEvent) => this.observe(event);
    this.runtime = {
      operator,
      env,
      version,
      history,
      observe,
      signal: order.signal,
      redactor: createRedactor(secrets),
    };
    this.policy = orgPolicy;
  }

  run(): Promise<Outcome> {
    return this.begin().catch((error: unknown) => this.fail(error));
  }

  private observe(event: ReviewEvent): void {
    if (event.type === 'warning') this.order.warn(this.runtime.redactor.text(event.message));
    if (event.type === 'run_finished' && event.isOutage) this.providerOutage = event.cause?.message;
  }

  private async begin(): Promise<Outcome> {
    const { order, workshop, runtime } = this;
    const forge = await workshop.connect(order, order.signal, runtime.redactor.add);
    const pullRequest = await forge.readPullRequest();
    const standing = standingOf(pullRequest);
    const place = (this.place = { forge, pullRequest });
    order.onBegin(standing);

    if (!standing.isOpen) return { kind: 'unwanted', reason: 'The pull request is closed.' };
    if (!isDue(order, pullRequest) && order.demand.commanders.length === 0) {
      if (pullRequest.draft) return { kind: 'unwanted', reason: 'The pull request is a draft.' };
      return { kind: 'repeated', reviewed: standing.revision };
    }
    if (order.attemptsLeft < 0) {
      throw new ReviewError('internal', 'its worker died, and no attempt is left; check the memory of the workers');
    }

    const key = cacheKeyOf(order);
    const objects = await workshop.cache.lease({ ...pullRequest, key, remote: forge.remote, signal: order.signal });
    try {
      const subject = await this.open(place, objects.path);
      this.policy = subject.job.layered.policy;
      return await this.review(subject, place).finally(() => subject.close());
    } finally {
      await objects.release();
    }
  }

  private open({ forge, pullRequest }: Place, checkoutPath: string): Promise<Subject> {
    const { id: reviewId, site, repo, number } = this.order;
    const { plugins, storage, budgets } = this.workshop;
    // The subject must open the head that was judged and fetched. Only its later readings go to the forge.
    const unread = [pullRequest];
    const readPullRequest = async () => unread.pop() ?? forge.readPullRequest();
    const request = {
      forge: { ...forge, readPullRequest },
      origin: { repo, pr: number },
      plugins,
      publishes: site.publishes,
      checkoutPath,
      named: { skills: [], folders: [] },
      previous: true,
      full: false,
      server: { storage, reviewId, budgets },
    };
    return openPullRequestSubject(request, this.runtime);
  }

  /** A stranger's command buys no model call, and cannot turn a status into an error. */
  private async isWanted({ forge, pullRequest }: Place): Promise<boolean> {
    if (isDue(this.order, pullRequest)) return true;
    const isEntitled = entitlement(this.policy.waivers, pullRequest, forge);
    for (const person of this.order.demand.commanders) if (await isEntitled(person)) return true;
    return false;
  }

  private async review(subject: Subject, place: Place): Promise<Outcome> {
    const { order, runtime } = this;
    if (!(await this.isWanted(place))) return NOT_ENTITLED;
    const recorder = recorderOf(subject, runtime);
    const review = { ...(await runReview(subject.job, recorder.runtime)), runId: order.id };
    await order.confirm();
    if (order.signal.aborted) return { kind: 'stopped' };
    const isWhole = review.skills.every(({ failures }) => failures.length === 0);
    if (!isWhole && !review.override && this.providerOutage && order.attemptsLeft > 0) {
      return { kind: 'retry', reason: this.providerOutage };
    }

    const delivery = order.site.publishes ? await subject.publish?.(review) : { kind: await subject.keep?.(review) };
    if (delivery?.kind === 'superseded') return { kind: 'stopped' };
    const lost =
      delivery?.kind === 'failed'
        ? runtime.redactor.text(`The review was not published: ${delivery.reason}`)
        : undefined;
    if (lost !== undefined && order.attemptsLeft > 0) return { kind: 'retry', reason: lost };

    await recorder.record(review);
    const [result, { revision }] = [toResult(review, subject.comment(review)), standingOf(place.pullRequest)];
    if (lost === undefined) return { kind: 'reviewed', result, reviewed: revision };
    // The sweep may bring it back to be published, as long as that costs nothing.
    return { kind: 'failed', reason: lost, result, reviewed: isWhole ? undefined : revision };
  }

  private async fail(error: unknown): Promise<Outcome> {
    const { order, place, policy } = this;
    const { version, redactor } = this.runtime;
    if (order.signal.aborted) return { kind: 'stopped' };
    const problem = {
      code: error instanceof ReviewError ? error.code : 'internal',
      message: messageOf(error),
    } as const;
    const commits = { base: place?.pullRequest.baseId ?? '', head: place?.pullRequest.headId ?? '' };
    const result = errorResult(problem, { version, commentId: policy.comment.id, ...commits }, redactor);
    const failed = { kind: 'failed', reason: result.error.message, result } as const;
    if (!isPermanent(error) && order.attemptsLeft > 0) return { kind: 'retry', reason: failed.reason };
    if (!place) return failed;

    try {
      if (!(await this.isWanted(place))) return NOT_ENTITLED;
      const { revision } = standingOf(place.pullRequest);
      const hasMoved = standingOf(await place.forge.readPullRequest()).revision !== revision;
      await order.confirm();
      if (hasMoved) return { kind: 'stopped' };
      if (order.site.publishes) await reportFailure(result, { ...place, policy });
      return { ...failed, reviewed: revision };
    } catch (unsaid) {
      this.observe({ type: 'warning', message: `The pull request was not told of the failure: ${messageOf(unsaid)}` });
      return failed;
    }
  }
}
