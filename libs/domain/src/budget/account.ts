import type { Call, CallPermit, Price, Tokens } from '../ports/harness';
import { costOf, promptTokens, totalTokens } from './cost';
import { forecast, worstCaseOf, type Forecast } from './forecast';

/** Code has about this many bytes a token, and a call's bound counts each byte as one. */
const BOUND_PER_TOKEN = 3;

/** A run's place among the batches of a review. */
export interface Place {
  readonly model: string;
  /** Lower goes first. */
  readonly order: number;
  /** Equal for the runs whose model, tools, system prompt and shared text are. */
  readonly prefix?: string;
}

/** The ledger's record of one run. */
export class Account {
  hasStarted = false;
  reservedUsd = 0;
  /** Set while a call awaits its permit. */
  answer?: (permit: CallPermit | undefined) => void;

  private asked: Call = { inputTokens: 0, maxOutputTokens: 0 };
  private contextTokens?: number;
  private stepUsd = 0;

  /** `countedPrefixes` belongs to the review: for each prefix, a provider's count of a prompt that began with it. */
  constructor(
    readonly price: Price,
    readonly limitUsd: number,
    readonly place: Place | undefined,
    private readonly countedPrefixes: Map<string, number>,
  ) {}

  /** Its latest call. The bound tightens once any run has had the shared part counted. */
  get call(): Call {
    const { inputTokens, sharedTokens = 0, maxOutputTokens } = this.asked;
    const slack = Math.max(sharedTokens - (this.countedPrefix ?? Infinity), 0);
    return { inputTokens: inputTokens - slack, maxOutputTokens };
  }

  get forecast(): Forecast {
    const { inputTokens, maxOutputTokens } = this.call;
    const counted = this.contextTokens ?? this.countedPrefix;
    const contextTokens = counted ?? inputTokens / BOUND_PER_TOKEN;
    const isCached = counted !== undefined;
    return forecast({ contextTokens, isCached, stepUsd: this.stepUsd, maxOutputTokens }, this.price);
  }

  ask(call: Call, answer: (permit: CallPermit | undefined) => void): void {
    this.asked = call;
    this.answer = (permit) => {
      this.answer = undefined;
      answer(permit);
    };
  }

  reserve(maxOutputTokens: number): void {
    this.hasStarted = true;
    this.reservedUsd = worstCaseOf({ ...this.call, maxOutputTokens }, this.price);
  }

  /** Frees the reservation, and gives what the call costs. Reported usage counts in full, even past it. */
  settle(usage: Tokens | 'unbilled' | 'unknown'): number {
    const { reservedUsd } = this;
    this.reservedUsd = 0;
    if (usage === 'unbilled') return 0;
    if (usage === 'unknown') return (this.stepUsd = reservedUsd);

    const usd = costOf(usage, this.price);
    const prefix = this.place?.prefix;
    if (prefix !== undefined && !this.countedPrefixes.has(prefix))
      this.countedPrefixes.set(prefix, promptTokens(usage));
    this.stepUsd = this.contextTokens === undefined ? 0 : usd;
    this.contextTokens = totalTokens(usage);
    return usd;
  }

  private get countedPrefix(): number | undefined {
    return this.place?.prefix === undefined ? undefined : this.countedPrefixes.get(this.place.prefix);
  }
}
