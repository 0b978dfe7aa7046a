import { batchTokens, CHARACTERS_PER_TOKEN } from '../../model/batch';
import { ASSUMED_PRICE, NO_TOKENS, sumTokens, totalTokens, type Tokens } from '../../model/cost';
import { describeFile } from '../../model/diff';
import type { Cause } from '../../model/review';
import type { Effort, ToolName } from '../../model/skill';
import type { AnswerForm, Model, RunEvent, RunOutcome, Snapshot } from '../../ports/harness';
import { hiding } from '../../ports/repository';
import type { Ceiling } from '../budget/ceiling';
import { taskAllowance } from '../budget/forecast';
import { describeCall, type Sandbox } from '../tools/tool';
import { allTools, openToolbox, type Toolbox } from '../tools/toolbox';
import { causeOf, type Circumstances } from './causes';
import type { Phase, RunLimits, Scheduler, Turn } from './scheduler';

const MAX_REPLY_LENGTH = 30_000;

export interface Job<Answer> {
  readonly skill: string;
  readonly label: string;
  readonly phase: Phase;
  /** Lower starts first. */
  readonly order: number;
  /** Equal for the jobs whose `shared` text is. */
  readonly prefixId?: string;
  readonly model: Model;
  /** Built when the run starts, so that waiting runs hold no copy of their diff. */
  readonly prompt: () => { readonly system: string; readonly shared: string; readonly task: string };
  readonly answer: AnswerForm<Answer>;
  readonly effort?: Effort;
  /** Without it the run is one step, and is offered no tool but its answer. */
  readonly exploration?: { readonly tools: readonly ToolName[]; readonly toolBudget: number };
}

export type JobResult<Answer> = { readonly tokens: Tokens } & (
  | { readonly ok: true; readonly answer: Answer; readonly exhausted: ReturnType<Toolbox['exhausted']> }
  | { readonly ok: false; readonly cause: Cause }
);

export interface RunName {
  /** Unique within the review. */
  readonly id: number;
  /** As in `code-review 2/3` or `code-review verify`. */
  readonly label: string;
  /** Or `triage`. */
  readonly skill: string;
  readonly model: string;
}

/** What happens to the runs of a review. Nothing here is redacted yet. */
export type RunnerEvent =
  | { readonly type: 'run_queued'; readonly run: RunName }
  | { readonly type: 'run_progress'; readonly run: RunName; readonly event: RunEvent }
  | {
      readonly type: 'run_finished';
      readonly run: RunName;
      readonly cause?: Cause;
      /** Whether the provider failed in a way that may be over later. */
      readonly isOutage?: boolean;
      readonly transcript: readonly object[];
    };

export interface RunnerSetup extends Pick<Sandbox, 'repository' | 'change'> {
  readonly scheduler: Scheduler;
  readonly limits: RunLimits;
  readonly ceiling: Ceiling;
  readonly redact: (text: string) => string;
  readonly observe: (event: RunnerEvent) => void;
}

type Progress = Pick<Circumstances, 'step' | 'lastTool' | 'retrying' | 'contextTokens'> & { readonly tokens: Tokens };

/** A provider keeps another entry for each model and effort. */
export const cacheEntryOf = (model: Model, effort: Effort | undefined, prefixId: string): string =>
  `${model.name} ${effort ?? ''} ${prefixId}`;

/** Takes a job through the scheduler and the harness, to an answer or a cause. */
export class Runner {
  private readonly tools = allTools();
  private readonly snapshot: Snapshot;
  private runs = 0;

  constructor(private readonly setup: RunnerSetup) {
    this.snapshot = snapshotOf(setup);
  }

  run<Answer>(job: Job<Answer>): Promise<JobResult<Answer>> {
    const { model, phase, order, prefixId } = job;
    const run = { id: ++this.runs, label: job.label, skill: job.skill, model: model.name };
    this.setup.observe({ type: 'run_queued', run });
    const prefix = prefixId && cacheEntryOf(model, job.effort, prefixId);
    return this.setup.scheduler.schedule({ phase, model, order, prefix }, (turn) => this.start(job, run, turn));
  }

  private async start<Answer>(job: Job<Answer>, run: RunName, turn: Turn): Promise<JobResult<Answer>> {
    const { limits, ceiling, observe } = this.setup;
    const toolbox = this.toolboxFor(job);
    let progress: Progress = { step: 0, tokens: NO_TOKENS };

    const outcome: RunOutcome<Answer> = turn.signal.aborted
      ? { ok: false, failure: { kind: 'aborted' }, transcript: [] }
      : await job.model.harness.run({
          ...job.prompt(),
          model: job.model.name,
          tools: toolbox.tools,
          exploration: job.exploration && { snapshot: this.snapshot, tools: job.exploration.tools },
          answer: job.answer,
          effort: job.effort,
          maxSteps: job.exploration ? limits.maxSteps : 1,
          taskTokens: job.exploration && taskAllowance(ceiling.usd, job.model.price ?? ASSUMED_PRICE),
          meter: turn.meter,
          signal: turn.signal,
          onEvent(event) {
            if (event.type === 'first_token') turn.prefixCached();
            progress = advance(progress, event);
            observe({ type: 'run_progress', run, event });
          },
        });

    if (!outcome.ok && outcome.failure.kind === 'budget_exceeded') turn.ranOutOfMoney();
    const result = this.judge(job, outcome, toolbox, progress);
    const isOutage = !outcome.ok && outcome.failure.kind === 'provider_error' && outcome.failure.isTransient;
    const cause = result.ok ? undefined : result.cause;
    observe({ type: 'run_finished', run, cause, isOutage, transcript: outcome.transcript });
    return result;
  }

  private toolboxFor({ model, exploration, answer }: Job<unknown>): Toolbox {
    const { tools = [], toolBudget = 0 } = exploration ?? {};
    const { repository, change, limits } = this.setup;
    const replyLength = Math.min((batchTokens(model.contextWindow) * CHARACTERS_PER_TOKEN) / 2, MAX_REPLY_LENGTH);
    return openToolbox(
      exploration ? this.tools : [],
      { repository, change, replyLength },
      { tools, calls: toolBudget, maxSteps: limits.maxSteps, submit: answer.name },
    );
  }

  private judge<Answer>(
    { phase, model }: Job<Answer>,
    outcome: RunOutcome<Answer>,
    toolbox: Toolbox,
    { tokens, ...progress }: Progress,
  ): JobResult<Answer> {
    const { scheduler, limits, ceiling, redact } = this.setup;
    if (outcome.ok) {
      const fault = toolbox.fault();
      if (fault === undefined) return { ok: true, answer: outcome.answer, exhausted: toolbox.exhausted(), tokens };
      const message = `A tool could not read the repository: ${fault}`;
      return { ok: false, cause: { kind: 'exit_error', message }, tokens };
    }
    const why = scheduler.whyStopped(phase);
    const circumstances: Circumstances = {
      ...progress,
      contextWindow: model.contextWindow,
      stopped: why && { why, afterMs: scheduler.phaseEndMs[phase], budgetMs: limits.timeoutMs },
      maxSteps: limits.maxSteps,
      ceiling,
    };
    return { ok: false, cause: causeOf(outcome.failure, circumstances, redact), tokens };
  }
}

function advance(progress: Progress, event: RunEvent): Progress {
  switch (event.type) {
    case 'step':
      return { ...progress, step: event.step };
    case 'tool':
      return { ...progress, lastTool: describeCall(event.name, event.args) };
    case 'retry':
      return { ...progress, retrying: event.reason };
    case 'first_token':
      return { ...progress, retrying: undefined };
    case 'step_done':
      if (!event.tokens) return progress;
      return {
        ...progress,
        contextTokens: totalTokens(event.tokens),
        tokens: sumTokens([progress.tokens, event.tokens]),
      };
    case 'repair':
      return progress;
  }
}

export const snapshotOf = ({ repository, change }: Pick<Sandbox, 'repository' | 'change'>): Snapshot => ({
  head: hiding(repository, change.isSensitive).head,
  diffs: () =>
    change.files
      .filter(({ path, diff }) => diff.kind === 'text' && !change.isSensitive(path))
      .map((file) => ({ path: file.path, text: `FILE ${describeFile(file)}\n${change.numberedDiff(file)}` })),
});
