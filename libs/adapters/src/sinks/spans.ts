import { SpanKind, SpanStatusCode, trace, type Attributes, type Context, type Tracer } from '@opentelemetry/api';
import { recordedTokens, type JournalRun, type RecordedTokens, type RunRecord } from '@pragent/domain';

export interface Traced {
  readonly run: RunRecord;
  readonly runs: readonly JournalRun[];
  readonly provider: string | undefined;
}

interface Stretch {
  readonly name: string;
  readonly kind?: SpanKind;
  readonly start: number;
  readonly end: number;
  readonly failure: string | undefined;
  readonly attributes: Attributes;
}

/** Where the GenAI conventions have another name than pi. */
const PROVIDER_NAMES = new Map([
  ['amazon-bedrock', 'aws.bedrock'],
  ['azure-openai-responses', 'azure.ai.openai'],
  ['google', 'gcp.gemini'],
  ['google-vertex', 'gcp.vertex_ai'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
]);

const usage = (tokens: RecordedTokens): Attributes => ({
  'gen_ai.usage.input_tokens': tokens.in,
  'gen_ai.usage.output_tokens': tokens.out,
  'gen_ai.usage.cache_read.input_tokens': tokens.cached,
  'gen_ai.usage.cache_creation.input_tokens': tokens.cache_write,
});

/** A span for the review, each skill and each model call. They hold names and numbers: no path, code, prompt or message. */
export function traceReview(tracer: Tracer, parent: Context, { run, runs, provider = '' }: Traced): void {
  function add(within: Context, { name, kind, start, end, failure, attributes }: Stretch): Context {
    const span = tracer.startSpan(name, { kind, attributes, startTime: new Date(start) }, within);
    if (failure) span.setAttribute('error.type', failure).setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(end));
    return trace.setSpan(within, span);
  }

  const began = Date.parse(run.started_at);
  const review = add(parent, {
    name: 'invoke_workflow pragent',
    start: began,
    end: began + run.latency_ms,
    failure: run.failures[0],
    attributes: {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': 'pragent',
      'vcs.repository.name': run.repo,
      'vcs.change.id': run.pr?.toString(),
      'vcs.ref.base.revision': run.base,
      'vcs.ref.head.revision': run.commit,
      'pragent.run_id': run.run_id,
      'pragent.tier': run.tier ?? undefined,
      'pragent.verdict': run.verdict,
      'pragent.cost_usd': run.cost_usd ?? undefined,
      'pragent.findings.posted': run.findings.posted,
      'pragent.findings.suppressed': run.findings.suppressed,
    },
  });

  for (const { name, model, tokens, cost_usd: cost, failures } of run.skills) {
    const calls = runs.filter(({ skill }) => skill === name).flatMap((each) => each.calls);
    const asked = model && {
      'gen_ai.provider.name': PROVIDER_NAMES.get(provider) ?? provider,
      'gen_ai.request.model': model,
    };
    const skill = add(review, {
      name: `invoke_agent ${name}`,
      start: calls.length === 0 ? began : Math.min(...calls.map(({ startedAt }) => startedAt)),
      end: Math.max(began, ...calls.map(({ startedAt, endedAt = startedAt }) => endedAt)),
      failure: failures[0],
      attributes: {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': name,
        ...asked,
        ...usage(tokens),
        'pragent.cost_usd': cost ?? undefined,
      },
    });
    for (const { step, startedAt, endedAt = startedAt, tokens: billed, failure } of calls) {
      add(skill, {
        name: `chat ${model ?? ''}`,
        kind: SpanKind.CLIENT,
        start: startedAt,
        end: endedAt,
        failure,
        attributes: {
          'gen_ai.operation.name': 'chat',
          ...asked,
          ...(billed && usage(recordedTokens(billed))),
          'pragent.step': step,
        },
      });
    }
  }
}
