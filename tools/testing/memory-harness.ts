import { NO_TOKENS } from '@pragent/domain';

const MAX_OUTPUT_TOKENS = 16_384;
const PRICE = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const DEFAULT_MODELS = { triage: 'small', lite: 'middle', full: 'large', oversized: 'large' };

const tokensIn = (text) => Math.ceil(Buffer.byteLength(text) / 4);

/**
 * A harness without a socket, for the scripts of the scripted model: a reply's `calls`, `text`, `usage`, `status`
 * and refusal count. It neither retries nor asks for a repair, which the harness contract tests. `facts` describe every model,
 * or are a function of its name.
 */
export function memoryHarness(script, facts = {}) {
  const requests = [];

  async function converse({
    model,
    effort,
    system,
    shared,
    task,
    tools,
    answer: form,
    maxSteps,
    meter,
    signal,
    onEvent,
  }) {
    const [prompt, toolResults] = [`${shared}\n${task}`, []];
    const failed = (failure) => ({ ok: false, failure: signal.aborted ? { kind: 'aborted' } : failure });

    for (let step = 1; step <= maxSteps; step++) {
      const sent = [system, prompt, ...toolResults].join('\n');
      const permit = await meter.admit(
        { inputTokens: Buffer.byteLength(sent), maxOutputTokens: MAX_OUTPUT_TOKENS },
        signal,
      );
      if (!permit) return failed({ kind: 'budget_exceeded', step });
      onEvent({ type: 'step', step });
      const names = [...tools, form].map(({ name }) => name);
      const request = { model, effort, system, prompt, step, tools: names, toolResults: [...toolResults], raw: sent };
      requests.push(request);

      const { calls = [], text = '', usage, stop, status, body } = await script(request);
      if (status) {
        permit.settle('unbilled');
        const isTransient = status === 429 || status >= 500;
        const detail = body?.error?.message ?? 'Refused.';
        return failed({
          kind: 'provider_error',
          detail,
          status,
          attempts: 1,
          isTransient,
          isUnusable: status > 400 && !isTransient,
        });
      }
      request.usage = {
        ...NO_TOKENS,
        ...(usage ?? { input: tokensIn(sent), output: tokensIn(JSON.stringify(calls) + text) }),
      };
      onEvent({ type: 'first_token', step });
      permit.settle(request.usage);
      onEvent({ type: 'step_done', step, tokens: request.usage });
      if (signal.aborted) return failed();
      if (stop === 'refusal') return failed({ kind: 'no_answer', detail: text, isRefusal: true });

      const submitted = calls.find(({ name }) => name === form.name);
      if (submitted || calls.length === 0) {
        const parsed = submitted ? form.fromCall(submitted.args) : form.fromText(text);
        return parsed.ok ? parsed : failed({ kind: 'no_answer', detail: parsed.problem, answer: text });
      }
      for (const { name, args } of calls) {
        onEvent({ type: 'tool', step, name, args });
        const reply = await tools.find((tool) => tool.name === name)?.call(args, { step, signal });
        toolResults.push(reply?.text ?? `Tool ${name} not found`);
      }
    }
    return failed({ kind: 'step_limit' });
  }

  const harness = {
    describe: (name) => ({
      price: PRICE,
      billsCacheWrites: false,
      ...(typeof facts === 'function' ? facts(name) : facts),
    }),
    run: async (request) => ({ ...(await converse(request)), transcript: [] }),
  };
  const descriptor = {
    name: 'memory',
    isExternal: false,
    readAccess: (env, { model }) =>
      script && {
        providerOf: () => 'memory',
        apiKey: (env.PRAGENT_API_KEY ?? 'key-of-the-model') || undefined,
        model,
        defaultModels: DEFAULT_MODELS,
        connect:
          async ({ contextLimit }) =>
          (name) => ({ name, harness, contextWindow: contextLimit, ...harness.describe(name) }),
      },
  };
  return { descriptor, requests };
}
