import type { Fault } from './faults';

/** The wait that all runs on one connection share, so that none calls while the provider has asked for a pause. */
export class RetryWait {
  private endsAt = 0;
  private readonly holds = new Map<string, { readonly endsAt: number; readonly fault: Fault }>();

  extend(ms: number): void {
    this.endsAt = Math.max(this.endsAt, performance.now() + ms);
  }

  /** For a hint that is too long to wait for. It holds one model only, since a fallback may use this connection too. */
  hold(model: string, fault: Fault): void {
    this.holds.set(model, { endsAt: performance.now() + (fault.retryAfterMs ?? 0), fault });
  }

  /** What is left of the wait, if anything, with the fault when that holds this model in particular. */
  left(model: string): { readonly ms: number; readonly fault?: Fault } | undefined {
    const hold = this.holds.get(model);
    const { endsAt, fault } = hold && hold.endsAt > this.endsAt ? hold : { endsAt: this.endsAt, fault: undefined };
    const ms = endsAt - performance.now();
    return ms > 0 ? { ms, fault } : undefined;
  }
}
