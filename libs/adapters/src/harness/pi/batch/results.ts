import * as z from 'zod';
import { writeStream } from '../wire/event-stream';

const block = z.looseObject({ type: z.string() });
const message = z.looseObject({
  content: z.array(block),
  stop_reason: z.string().nullable(),
  usage: z.looseObject({}),
});

const line = z.object({
  custom_id: z.string(),
  result: z.union([
    z.object({ type: z.literal('succeeded'), message }),
    z.object({ type: z.literal('errored'), error: z.looseObject({ error: z.looseObject({ type: z.string() }) }) }),
    z.object({ type: z.enum(['canceled', 'expired']) }),
  ]),
});

/** The status that each error has outside a batch. The others are worth another try. */
const STATUSES = new Map([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
]);

function deltasOf({ type, text, thinking, signature, input }: z.output<typeof block>): object[] {
  if (type === 'text') return [{ type: 'text_delta', text }];
  if (type === 'tool_use') return [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }];
  if (type !== 'thinking') return [];
  return [
    { type: 'thinking_delta', thinking },
    { type: 'signature_delta', signature },
  ];
}

const streamOf = ({ content, stop_reason, ...rest }: z.output<typeof message>) =>
  writeStream([
    { type: 'message_start', message: { ...rest, content: [] } },
    ...content.flatMap((whole, index) => [
      {
        type: 'content_block_start',
        index,
        content_block: { ...whole, text: '', thinking: '', signature: '', input: {} },
      },
      ...deltasOf(whole).map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: rest.usage },
    { type: 'message_stop' },
  ]);

/** Reads a batch's results, which come in any order. Throws if they are not whole. */
export function readResults(text: string): (index: number) => Response {
  const lines = text
    .trim()
    .split('\n')
    .map((json) => line.parse(JSON.parse(json)));
  const results = new Map(lines.map(({ custom_id: id, result }) => [id, result]));
  return (index) => {
    const result = results.get(String(index));
    if (!result) throw new Error('the batch ended without a result for this request');
    if (result.type === 'succeeded') return new Response(streamOf(result.message));
    if (result.type === 'errored')
      return Response.json(result.error, { status: STATUSES.get(result.error.error.type) ?? 500 });
    // Someone who cancels a batch does not want it sent again.
    const status = result.type === 'expired' ? 408 : 409;
    return Response.json({ error: { message: `The request in the batch is ${result.type}.` } }, { status });
  };
}
