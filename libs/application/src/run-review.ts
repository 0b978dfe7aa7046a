import {
  chooseTier,
  classifyFiles,
  conclude,
  estimateReview,
  groundFindings,
  Journal,
  mergeFindings,
  messageOf,
  plannedEvent,
  planReview,
  rankFindings,
  runChecks,
  runnerFor,
  runSkills,
  schedulerFor,
  structureOf,
  verifyBlockers,
  type DryRun,
  type RenderedComment,
  type Review,
  type ReviewSetup,
} from '@pragent/domain';
import { openLocal, type LocalSource } from './open/local';
import type { OpenChange } from './open/open-change';
import { openPrepared, type PreparedSource } from './open/prepared';
import { openPullRequest, type PullRequestSource } from './open/pull-request';
import { commentOn, publishReview } from './publish-review';
import type { Publication } from './pull-request/publish';
import { recordReview } from './record';
import { setUpReview, warnerOf, type Runtime } from './runtime/runtime';
import { reviewOnServer } from './storage/review-on-server';

/** Where a change comes from decides whose rules are trusted, and where its review goes. */
export type ChangeSource = LocalSource | PullRequestSource | PreparedSource;

export interface ReviewOutcome {
  readonly review: Review;
  readonly publication: Publication;
  /** The summary comment, whole. */
  readonly comment: () => RenderedComment;
  /** For a change without files: why that may be, and what to pass instead. */
  readonly whyEmpty?: string;
}

/**
 * One review, for the CLI, agent mode and the server alike. It rejects only when the review cannot begin. Once it has
 * been paid for, it is handed to `deliver` and recorded, whatever becomes of its publishing.
 */
export function runReview(
  source: ChangeSource,
  runtime: Runtime,
  deliver?: (outcome: ReviewOutcome) => void | Promise<void>,
): Promise<ReviewOutcome> {
  return withChange(source, runtime, async (change) => {
    const server = change.onForge?.server;
    const journal = new Journal(runtime.ports.clock, runtime.observe);
    const inputs = { ...change.inputs, repository: change.repository };
    const setup = await setUpReview(inputs, { ...runtime, observe: journal.observe });

    const review = await (server ? reviewOnServer(setup, server, reviewChange) : reviewChange(setup));

    const { publication, posted } = await publishReview(review, change, runtime);
    const whyEmpty = review.files.length === 0 ? await change.explainEmpty?.() : undefined;
    const outcome = { review, publication, whyEmpty, comment: () => commentOn(review, change, posted) };
    try {
      await deliver?.(outcome);
      return outcome;
    } finally {
      // Last, since a sink may be slow.
      if (!server?.willTryAgain(publication))
        await recordReview({ review, publication, posted, journal }, change, runtime);
    }
  });
}

/** From a change to its `Review`. Whatever goes wrong with a model is in the result. */
export async function reviewChange(setup: ReviewSetup): Promise<Review> {
  const startedAt = setup.clock.now();
  const scheduler = schedulerFor(setup);
  try {
    const context = await classifyFiles(setup);
    const runner = runnerFor(context, scheduler);
    // The checks go first, so that a secret in the change is known before a model can repeat it.
    const checked = await runChecks(context);

    const decision = await chooseTier(context, runner);
    const plans = planReview(decision, context);
    context.observe(plannedEvent(decision, plans, context));
    const structure = decision.tier === 'oversized' ? structureOf(context.change) : [];
    const running = { ...context, runner, structure };

    const reported = await runSkills(plans, checked, running);
    const grounded = await groundFindings(reported, context);
    const merged = mergeFindings(grounded);
    const verified = await verifyBlockers(merged, running);
    const ranked = rankFindings(verified, context);
    return conclude(ranked, { ...decision, structure, startedAt, spentUsd: scheduler.spentUsd }, context);
  } finally {
    scheduler.close();
  }
}

/** The plan of a review, and its likely cost. It calls no model. */
export const dryRun = (source: ChangeSource, runtime: Runtime): Promise<DryRun> =>
  withChange(source, runtime, async ({ inputs, repository }) => {
    const setup = await setUpReview({ ...inputs, repository }, runtime);
    return runtime.redactor.deep(estimateReview(await classifyFiles(setup)));
  });

async function withChange<Result>(
  source: ChangeSource,
  runtime: Runtime,
  use: (change: OpenChange) => Promise<Result>,
): Promise<Result> {
  const change = await openChange(source, runtime);
  const warn = (error: unknown) => warnerOf(runtime)(`a temporary folder is left: ${messageOf(error)}`);
  return use(change).finally(() => change.repository.close().catch(warn));
}

function openChange(source: ChangeSource, runtime: Runtime): Promise<OpenChange> {
  if (source.kind === 'local') return openLocal(source, runtime);
  return source.kind === 'prepared' ? openPrepared(source, runtime) : openPullRequest(source, runtime);
}
