import type { CallMeter, CallPermit, Price } from '../ports/harness';
import { Account, type Place } from './account';
import { neededToFinish, outputCovered, worstCaseOf } from './forecast';

export interface RunMeter extends CallMeter {
  /** Ends the run's claim on the ceiling. Other runs may be waiting for it. */
  close(ending: { readonly ranOutOfMoney: boolean }): void;
}

/** Runs in progress keep the order in which they started. */
const rankOf = ({ hasStarted, place }: Account) => (hasStarted ? -1 : (place?.order ?? 0));

/**
 * Holds one review under its spend ceiling, by reserving each call's worst case before it is sent.
 * Runs stand in line, and one may call only if that leaves enough for those before it to finish. The first in line
 * waits for nothing but calls in flight, so the line always moves.
 */
export class Ledger {
  private spent = 0;
  private line: Account[] = [];
  private readonly countedPrefixes = new Map<string, number>();
  /** For each model, the first batch that the ceiling did not cover. */
  private readonly stoppedAt = new Map<string, number>();
  private hasHalfDoneRun = false;

  constructor(private readonly ceilingUsd: number) {}

  get spentUsd(): number {
    return this.spent;
  }

  /**
   * The meter of one run, which may take the review's spending up to `share` of the ceiling.
   * A run without a `place` is tried whatever became of the others.
   */
  meter(price: Price, share: number, place?: Place): RunMeter {
    const account = new Account(price, this.ceilingUsd * share, place, this.countedPrefixes);
    this.line.push(account);
    return {
      admit: (call, signal) =>
        new Promise((resolve) => {
          const withdraw = () => {
            account.answer?.(undefined);
            this.moveLine();
          };
          account.ask(call, (permit) => {
            signal.removeEventListener('abort', withdraw);
            resolve(permit);
          });
          signal.addEventListener('abort', withdraw);
          if (signal.aborted) withdraw();
          else this.moveLine();
        }),
      close: ({ ranOutOfMoney }) => {
        if (ranOutOfMoney && place) {
          this.stoppedAt.set(place.model, Math.min(place.order, this.stoppedAt.get(place.model) ?? Infinity));
          this.hasHalfDoneRun ||= account.hasStarted;
        }
        this.line = this.line.filter((other) => other !== account);
        this.moveLine();
      },
    };
  }

  private moveLine(): void {
    this.line.sort((a, b) => rankOf(a) - rankOf(b));
    for (const [index, account] of this.line.entries()) {
      if (account.answer) {
        const output = this.outputAllowed(account, this.line.slice(0, index));
        if (output === 'wait') return;
        account.answer(output === undefined ? undefined : this.permit(account, output));
      }
      if (!account.hasStarted) return;
    }
  }

  /** `undefined` refuses the call. */
  private outputAllowed(account: Account, before: readonly Account[]): number | 'wait' | undefined {
    const { call, price, place } = account;
    const isNewBatch = place !== undefined && !account.hasStarted;
    if (isNewBatch && place.order > (this.stoppedAt.get(place.model) ?? Infinity)) return undefined;

    const runs = [...before, account];
    const left = Math.max(Math.min(...runs.map(({ limitUsd }) => limitUsd)) - this.spent, 0);
    const reserved = this.line.reduce((sum, { reservedUsd }) => sum + reservedUsd, 0);
    const canAllFinish = neededToFinish(runs.map(({ forecast }) => forecast)) <= left;
    if (before.length > 0 && !canAllFinish) return 'wait';
    // The forecast errs on the long side, so a run that it does not cover is worth trying, until one has been lost.
    if (isNewBatch && !canAllFinish && this.hasHalfDoneRun) return undefined;
    if (reserved + worstCaseOf(call, price) <= left) return call.maxOutputTokens;
    return before.length > 0 || reserved > 0 ? 'wait' : outputCovered(call, price, left);
  }

  private permit(account: Account, maxOutputTokens: number): CallPermit {
    account.reserve(maxOutputTokens);
    return {
      maxOutputTokens,
      settle: (usage) => {
        this.spent += account.settle(usage);
        this.moveLine();
      },
    };
  }
}
