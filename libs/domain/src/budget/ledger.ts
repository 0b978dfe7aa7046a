import type { CallMeter, CallPermit, Price } from '../ports/harness';
import { costOf, NO_TOKENS } from './cost';

interface Claim {
  readonly worstCase: number;
  readonly limit: number;
  /** Runs in progress go before runs that have yet to start. */
  readonly continuesRun: boolean;
  readonly decide: (admitted: boolean) => void;
}

/** Holds one review under its spend ceiling, by reserving each call's worst case before it is sent. */
export class Ledger {
  private spent = 0;
  private readonly inFlight = new Set<Claim>();
  private waiting: Claim[] = [];

  constructor(private readonly ceilingUsd: number) {}

  get spentUsd(): number {
    return this.spent;
  }

  /** The meter of one run, which may take the review's spending up to `share` of the ceiling. */
  meter(price: Price, share: number): CallMeter {
    const dearestInput = price.cacheWrite > price.input ? 'cacheWrite' : 'input';
    let calls = 0;
    return {
      admit: ({ inputTokens, maxOutputTokens }, signal) =>
        new Promise((resolve) => {
          const withdraw = () => {
            this.waiting = this.waiting.filter((other) => other !== claim);
            resolve(undefined);
          };
          const claim: Claim = {
            worstCase: costOf({ ...NO_TOKENS, [dearestInput]: inputTokens, output: maxOutputTokens }, price),
            limit: this.ceilingUsd * share,
            continuesRun: calls++ > 0,
            decide: (admitted) => {
              signal.removeEventListener('abort', withdraw);
              resolve(admitted ? this.permit(claim, price) : undefined);
            },
          };
          signal.addEventListener('abort', withdraw);
          this.waiting.push(claim);
          if (signal.aborted) withdraw();
          this.decideClaims();
        }),
    };
  }

  private permit(claim: Claim, price: Price): CallPermit {
    this.inFlight.add(claim);
    return {
      settle: (usage) => {
        if (!this.inFlight.delete(claim)) return;
        if (usage !== 'unbilled') this.spent += usage === 'unknown' ? claim.worstCase : costOf(usage, price);
        this.decideClaims();
      },
    };
  }

  private decideClaims(): void {
    const claims = this.waiting.toSorted((a, b) => Number(b.continuesRun) - Number(a.continuesRun));
    this.waiting = [];
    for (const claim of claims) {
      const reserved = [...this.inFlight].reduce((sum, { worstCase }) => sum + worstCase, 0);
      const mustWait = this.waiting.length > 0 || this.spent + reserved + claim.worstCase > claim.limit;
      if (this.spent + claim.worstCase > claim.limit) claim.decide(false);
      else if (mustWait && this.inFlight.size > 0) this.waiting.push(claim);
      else claim.decide(true);
    }
  }
}
