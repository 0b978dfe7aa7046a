import {
  costOfCall,
  countedPrice,
  digest,
  dollars,
  messageOf,
  outputCovered,
  promptTokens,
  StorageError,
  storageError,
  worstCaseOf,
  type Budget,
  type BudgetScope,
  type Call,
  type CallMeter,
  type Clock,
  type Model,
  type Policy,
  type Price,
  type Reservation,
  type ReviewSetup,
  type RunOutcome,
  type RunRequest,
  type ServerTerms,
  type SpendLedger,
} from '@pragent/domain';
import { repositoryOf } from './memory';

export interface ServerReview extends ServerTerms {
  /** The forge's `key`. */
  readonly pullRequest: string;
}

const limitOf = (usd: number | 'none' | undefined) => (typeof usd === 'number' ? usd : Infinity);

/** `spentUsd` is what the pull request is known to have cost, perhaps before it came to the server. */
export const budgetsOf = ({ pullRequest, reviewId, budgets }: ServerReview, policy: Policy, spentUsd = 0): Budget[] => [
  { scope: 'organisation', owner: '', limitUsd: limitOf(budgets.orgMonthlyUsd) },
  { scope: 'repository', owner: repositoryOf(pullRequest), limitUsd: limitOf(budgets.repoDailyUsd) },
  { scope: 'pull_request', owner: pullRequest, limitUsd: limitOf(policy.max_pr_cost_usd), openingUsd: spentUsd },
  { scope: 'review', owner: `${pullRequest} ${reviewId}`, limitUsd: limitOf(policy.max_cost_usd) },
];

const WORDING: Readonly<Record<BudgetScope, readonly [name: string, remedy: string]>> = {
  organisation: ["The organisation's monthly budget", "Wait for next month, or raise the server's org_monthly_usd."],
  repository: ["This repository's daily budget", "Wait for tomorrow (UTC), or raise the server's repo_daily_usd."],
  pull_request: ["This pull request's ceiling", 'Unfinished reviews count too. Raise max_pr_cost_usd.'],
  review: ["This review's ceiling", 'Its earlier attempts count too. Raise max_cost_usd.'],
};

function describeBudget({ scope, limitUsd }: Budget): { name: string; remedy: string } {
  const [name, remedy] = WORDING[scope];
  return { name: `${name} of ${dollars(limitUsd)}`, remedy };
}

/** For other calls to settle, or for the ledger to come back. */
const LONGEST_WAIT_MS = 120_000;
const ASK_EVERY_MS = 250;

interface Grant {
  readonly reservation: Reservation;
  readonly maxOutputTokens: number;
}

/** Without a grant the call is refused. `limitedBy` refused it, or lowered its output. */
interface LedgerReply {
  readonly grant?: Grant;
  readonly limitedBy?: BudgetScope;
}

/** Holds one review's calls to the budgets that it shares with other reviews and attempts. */
export class SharedBudgets {
  private calls = 0;
  private outage?: StorageError;
  private readonly settling: Promise<void>[] = [];
  /** For each prefix, a provider's count of a prompt that began with it. */
  private readonly countedPrefixes = new Map<string, number>();

  constructor(
    private readonly ledger: SpendLedger,
    private readonly budgets: readonly Budget[],
    private readonly review: Pick<ReviewSetup, 'runId' | 'clock' | 'limits' | 'observe'>,
  ) {}

  /** Runs on the model's harness, where each call needs a reservation as well as the review's own permit. */
  async run<Result>(model: Model, request: RunRequest<Result>): Promise<RunOutcome<Result>> {
    const [harness, price] = [model.harness, countedPrice(model)];
    const prefix = digest(request.model, request.answer.name, request.system, request.shared);
    let limitedBy: BudgetScope | undefined;

    const admit: CallMeter['admit'] = async (call, signal) => {
      limitedBy = undefined;
      const permit = await request.meter.admit(call, signal);
      if (!permit) return undefined;
      const slack = Math.max((call.sharedTokens ?? 0) - (this.countedPrefixes.get(prefix) ?? Infinity), 0);
      const bound = { inputTokens: call.inputTokens - slack, maxOutputTokens: permit.maxOutputTokens };
      const answer = await this.reserve(bound, price, signal);
      limitedBy = answer.limitedBy;
      if (!answer.grant) {
        permit.settle('unbilled');
        return undefined;
      }
      const { reservation, maxOutputTokens } = answer.grant;
      return {
        maxOutputTokens,
        settle: (usage, isEstimate) => {
          if (typeof usage === 'string') this.settle(reservation, usage === 'unknown' ? reservation.usd : 0);
          else {
            if (!isEstimate && !this.countedPrefixes.has(prefix)) this.countedPrefixes.set(prefix, promptTokens(usage));
            this.settle(reservation, costOfCall(usage, price));
          }
          permit.settle(usage, isEstimate);
        },
      };
    };

    const outcome = await harness.run({ ...request, meter: { admit } });
    const ranOut = this.budgets.find(({ scope }) => scope === limitedBy);
    if (outcome.ok || outcome.failure.kind !== 'budget_exceeded' || !ranOut) return outcome;
    return { ...outcome, failure: { ...outcome.failure, budget: describeBudget(ranOut) } };
  }

  /** Rejects if a run stopped because the ledger was out of reach. */
  async close(): Promise<void> {
    await Promise.all(this.settling);
    if (this.outage) throw this.outage;
  }

  private async reserve(call: Call, price: Price, signal: AbortSignal): Promise<LedgerReply> {
    const { clock } = this.review;
    const deadline = clock.now() + LONGEST_WAIT_MS;
    let grant = this.draft(call, price);
    let limitedBy: BudgetScope | undefined;
    let fault: StorageError | undefined;

    while (!signal.aborted && !this.outage) {
      const reply = await this.ledger.reserve(grant.reservation).catch(storageError);
      fault = reply instanceof StorageError ? reply : undefined;
      const isLate = clock.now() >= deadline;
      if (reply instanceof StorageError) {
        // The same reservation is sent again, since this one may have been made.
        if (isLate) break;
      } else if (reply.kind === 'reserved') {
        return { grant, limitedBy };
      } else if (reply.kind === 'short') {
        limitedBy = reply.scope;
        const maxOutputTokens = outputCovered(call, price, reply.leftUsd);
        if (maxOutputTokens === undefined || maxOutputTokens >= grant.maxOutputTokens) return { limitedBy };
        grant = this.draft({ ...call, maxOutputTokens }, price);
        continue;
      } else {
        if (isLate) return { limitedBy: reply.scope };
        grant = this.draft({ ...call, maxOutputTokens: grant.maxOutputTokens }, price);
      }
      await pause(clock, signal);
    }
    if (fault) {
      this.outage = fault;
      // The request that got no answer may yet arrive.
      this.settle(grant.reservation, 0);
    }
    return {};
  }

  private draft(call: Call, price: Price): Grant {
    const { runId, clock, limits } = this.review;
    const [id, usd, at] = [`${runId} ${++this.calls}`, worstCaseOf(call, price), clock.now()];
    const reservation = { id, usd, at, until: at + limits.timeoutMs, budgets: this.budgets };
    return { reservation, maxOutputTokens: call.maxOutputTokens };
  }

  private settle(reservation: Reservation, usd: number): void {
    const warn = (error: unknown) =>
      this.review.observe({
        type: 'warning',
        message: `A call may stay charged at its worst case: ${messageOf(error)}`,
      });
    this.settling.push(this.ledger.settle(reservation, usd).catch(warn));
  }
}

function pause(clock: Clock, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      cancel();
      signal.removeEventListener('abort', end);
      resolve();
    };
    const cancel = clock.after(ASK_EVERY_MS, end);
    signal.addEventListener('abort', end);
  });
}
