import {
  digest,
  messageOf,
  type Checkpoint,
  type CheckpointStore,
  type Harness,
  type ReviewEvent,
  type ReviewSetup,
  type RunEvent,
  type RunOutcome,
  type RunQuestion,
  type RunRequest,
} from '@pragent/domain';

/** Stores the finished runs of one review, and replays them to its later attempts. */
export class Checkpoints {
  /** By transcript, which is how a `run_finished` event tells its run. */
  private readonly answered = new WeakMap<object, { readonly key: string; readonly checkpoint: Checkpoint }>();
  private readonly saving: Promise<void>[] = [];

  /** `owner` is the same for all attempts at one review, and for no other. */
  constructor(
    private readonly store: CheckpointStore,
    private readonly owner: readonly string[],
    private readonly review: Pick<ReviewSetup, 'repository' | 'version' | 'redactor' | 'observe'>,
  ) {}

  async run<Answer>(request: RunRequest<Answer>, runAnew: Harness['run']): Promise<RunOutcome<Answer>> {
    const key = this.keyOf(request);
    const stored = await this.load(key);
    const replayed = stored && (await replay(stored, request));
    if (replayed) return replayed;

    const events: RunEvent[] = [];
    const outcome = await runAnew({
      ...request,
      onEvent(event) {
        events.push(event);
        request.onEvent(event);
      },
    });
    if (!outcome.ok) return outcome;
    const transcript = [...outcome.transcript];
    this.answered.set(transcript, { key, checkpoint: this.checkpointOf(outcome.answer, events, request) });
    return { ...outcome, transcript };
  }

  async has(question: RunQuestion): Promise<boolean> {
    return (await this.load(this.keyOf(question))) !== undefined;
  }

  /** An answer is stored only once the review accepts it, which it does not when a tool failed to read the repository. */
  observe(event: ReviewEvent): void {
    const run = event.type === 'run_finished' && !event.cause && this.answered.get(event.transcript);
    if (run) this.saving.push(this.store.save(run.key, run.checkpoint).catch(this.warning('A checkpoint was lost')));
  }

  async close(): Promise<void> {
    await Promise.all(this.saving);
  }

  private keyOf({ model, effort, system, shared, task, answer }: RunQuestion): string {
    const { repository, version } = this.review;
    const commits = [repository.baseId, repository.headId];
    return digest(this.owner, version, commits, model, effort, answer.name, system, shared, task);
  }

  private load(key: string): Promise<Checkpoint | undefined> {
    return this.store.load(key).catch(this.warning('A checkpoint could not be read'));
  }

  private checkpointOf(answer: unknown, events: readonly RunEvent[], { tools }: RunRequest<unknown>): Checkpoint {
    // Any other name is the model's own text.
    const isTool = (name: string) => tools.some((tool) => tool.name === name);
    return {
      answer: this.review.redactor.deep(answer),
      steps: events.flatMap((e) => (e.type === 'step_done' && e.tokens ? [{ step: e.step, tokens: e.tokens }] : [])),
      toolCalls: events.flatMap((e) => (e.type === 'tool' && isTool(e.name) ? [{ step: e.step, name: e.name }] : [])),
    };
  }

  private warning(consequence: string) {
    return (error: unknown) => {
      this.review.observe({ type: 'warning', message: `${consequence}: ${messageOf(error)}` });
      return undefined;
    };
  }
}

async function replay<Answer>(
  { answer, steps, toolCalls }: Checkpoint,
  { answer: form, tools, signal, onEvent }: RunRequest<Answer>,
): Promise<RunOutcome<Answer> | undefined> {
  const parsed = form.fromCall(answer);
  if (!parsed.ok) return undefined;
  for (const { step, tokens } of steps) {
    onEvent({ type: 'step', step });
    onEvent({ type: 'step_done', step, tokens });
  }
  // A call without arguments reads nothing, but is counted, so the review still notes a run that used up its tools.
  for (const { step, name } of toolCalls) await tools.find((tool) => tool.name === name)?.call(null, { step, signal });
  return { ...parsed, transcript: [{ type: 'checkpoint', answer }] };
}
