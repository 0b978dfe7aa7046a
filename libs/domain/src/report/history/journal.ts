import type { RunName } from '../../agent/runs/runner';
import { describeCall } from '../../agent/tools/tool';
import type { Tokens } from '../../model/cost';
import type { Cause, FailureKind } from '../../model/review';
import type { ReviewEvent } from '../../review/inputs';

/** One request to the provider. Times are milliseconds since the epoch. */
export interface JournalCall {
  readonly step: number;
  readonly startedAt: number;
  endedAt?: number;
  tokens?: Tokens;
  failure?: FailureKind;
}

export interface JournalRun extends RunName {
  readonly calls: JournalCall[];
  /** As in `read_file on src/store.ts`. */
  readonly tools: string[];
  cause?: Cause;
  transcript: readonly object[];
}

type Planned = Extract<ReviewEvent, { type: 'planned' }>;
type Progress = Extract<ReviewEvent, { type: 'run_progress' }>['event'];

/** How one review went, gathered from its events. Nothing here is redacted yet. */
export class Journal {
  planned: Planned | undefined;
  private readonly byId = new Map<number, JournalRun>();

  constructor(private readonly now: () => number) {}

  get runs(): readonly JournalRun[] {
    return [...this.byId.values()];
  }

  observe(event: ReviewEvent): void {
    if (event.type === 'planned') this.planned = event;
    if (event.type === 'run_queued')
      this.byId.set(event.run.id, { ...event.run, calls: [], tools: [], transcript: [] });
    const run = 'run' in event ? this.byId.get(event.run.id) : undefined;
    if (run && event.type === 'run_progress') this.advance(run, event.event);
    if (run && event.type === 'run_finished') {
      Object.assign(run, { cause: event.cause, transcript: event.transcript });
      // The step began, but the ceiling forbade its request.
      if (event.cause?.kind === 'budget_exceeded' && run.calls.at(-1)?.endedAt === undefined) run.calls.pop();
      else this.endCall(run, { failure: event.cause?.kind });
    }
  }

  private advance(run: JournalRun, event: Progress): void {
    if (event.type === 'step') run.calls.push({ step: event.step, startedAt: this.now() });
    if (event.type === 'step_done') this.endCall(run, { tokens: event.tokens });
    if (event.type === 'tool') run.tools.push(describeCall(event.name, event.args));
    if (event.type === 'retry') {
      this.endCall(run, { failure: 'provider_error' });
      run.calls.push({ step: event.step, startedAt: this.now() + event.delayMs });
    }
  }

  private endCall({ calls }: JournalRun, facts: Pick<JournalCall, 'tokens' | 'failure'>): void {
    const call = calls.at(-1);
    // A run may be stopped while it waits to try again.
    if (call && call.startedAt > this.now()) calls.pop();
    else if (call) Object.assign(call, facts, { endedAt: call.endedAt ?? this.now() });
  }
}
