import { serving } from './loopback';
import { SCRIPTED_KEY } from './scripted-model';
import { readRequest } from './scripted-model-parts/read-request';

const BATCH_USAGE = { input_tokens: 1000, output_tokens: 200, cache_read_input_tokens: 0 };

function resultOf({ result, thinking, text, calls = [] }) {
  const content = [
    ...(thinking ? [{ type: 'thinking', thinking, signature: 'signed' }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ name, args }, index) => ({ type: 'tool_use', id: `call_${index}`, name, input: args })),
  ];
  const message = { id: 'msg', role: 'assistant', content, stop_reason: 'tool_use', usage: BATCH_USAGE };
  return result ?? { type: 'succeeded', message };
}

/** Anthropic's Message Batches. A batch ends at the first poll for which `statusAt` says so, with its results reversed. */
export async function batchesThat(script, statusAt = (poll) => (poll < 2 ? 'in_progress' : 'ended')) {
  const batches = [];
  const server = await serving(({ method, url, headers, body }) => {
    const [matched, id, action] = /^\/v1\/messages\/batches(?:\/(\d+))?(?:\/(results|cancel))?$/.exec(url) ?? [];
    if (!matched) return [404, { error: { message: `No ${method} ${url} here` } }];
    if (headers['x-api-key'] !== SCRIPTED_KEY) return [401, { error: { message: 'invalid x-api-key' } }];
    if (id === undefined) {
      const { requests } = JSON.parse(body);
      if (requests.some(({ params }) => params.stream)) return [400, { error: { message: 'stream is not supported' } }];
      const asked = requests.map(({ custom_id, params }) => ({
        custom_id,
        ...readRequest('/v1/messages', headers, JSON.stringify(params)),
      }));
      return [200, { id: String(batches.push({ asked, polls: 0 }) - 1), processing_status: 'in_progress' }];
    }
    const batch = batches[id];
    if (action === 'cancel') batch.isCancelled = true;
    if (action === 'results') {
      const lines = batch.asked.map((request) => ({ custom_id: request.custom_id, result: resultOf(script(request)) }));
      return [
        200,
        lines
          .reverse()
          .map((line) => `${JSON.stringify(line)}\n`)
          .join(''),
      ];
    }
    const status = statusAt(++batch.polls);
    return typeof status === 'number' ? [status, 'Down'] : [200, { id, processing_status: status }];
  });
  const env = { PRAGENT_PROVIDER: 'anthropic', PRAGENT_MODEL: 'claude-sonnet-5', PRAGENT_API_KEY: SCRIPTED_KEY };
  return { batches, env: { ...env, PRAGENT_BASE_URL: server.url } };
}
