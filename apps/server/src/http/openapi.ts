import { resultSchema } from '@pragent/domain';
import * as z from 'zod';
import { figuresSchema } from '../queue/archive';
import { reviewRecord } from '../queue/review-record';
import { listQuery, newReview, statsQuery } from './requests';

const jsonSchema = (schema: z.ZodType, io: 'input' | 'output') => ({
  ...z.toJSONSchema(schema, { io }),
  $schema: undefined,
});
const json = (schema: z.ZodType, io: 'input' | 'output' = 'output') => ({
  'application/json': { schema: jsonSchema(schema, io) },
});
const reply = (description: string, schema: z.ZodType) => ({ description, content: json(schema) });
const failure = (description: string) => reply(description, z.object({ error: z.string() }));
const spend = z
  .object({
    month: z.string(),
    org_usd: z.number(),
    day: z.string(),
    repositories: z.array(z.object({ repository: z.string(), usd: z.number() })).describe('Today, highest first'),
  })
  .describe('What counts against the budgets now, with calls in flight at their worst case');
const inPath = (name: string) => [{ name, in: 'path', required: true, schema: { type: 'string' } }];
const inQuery = (query: z.ZodObject) =>
  Object.entries(z.toJSONSchema(query).properties ?? {}).map(([name, schema]) => ({ name, in: 'query', schema }));

/** The API's description, from the schemas that check its requests. */
export function openApiDocument(version: string): object {
  const review = reviewRecord.extend({ result: resultSchema().nullable() });
  const queue = z.object({ waiting: z.int(), delayed: z.int(), active: z.int() });
  const ok = reply('All is well', z.object({ status: z.literal('ok') }));
  const unavailable = { 503: failure('Redis is unavailable') };
  const malformed = { 400: failure('The request is malformed') };
  const unknownReview = { 404: failure('No review has this id') };
  const guarded = (operationId: string, summary: string, responses: object, rest: object) => ({
    operationId,
    summary,
    security: [{ token: [] }],
    ...rest,
    responses: { ...responses, 401: failure('The token is missing or wrong'), ...unavailable },
  });

  return {
    openapi: '3.1.0',
    info: { title: 'pragent', version },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    paths: {
      '/webhooks/{forge}': {
        post: {
          operationId: 'receiveWebhook',
          summary: "Takes a forge's signed webhook",
          parameters: inPath('forge'),
          responses: {
            200: reply('Ignored', z.object({ outcome: z.literal('ignored'), reason: z.string() })),
            202: reply('Accepted', z.object({ outcome: z.enum(['queued', 'cancelling']), id: z.string().optional() })),
            ...malformed,
            401: failure('The signature is missing or wrong'),
            404: failure('No forge has this id'),
            413: failure('The body is too large'),
            ...unavailable,
          },
        },
      },
      '/v1/reviews': {
        post: guarded(
          'createReview',
          "Queues a review of a pull request's current head",
          {
            202: reply('Queued', z.object({ id: z.string() })),
            ...malformed,
            403: failure('The config does not list the repository'),
            404: failure('No forge has this id'),
          },
          { requestBody: { required: true, content: json(newReview, 'input') } },
        ),
        get: guarded(
          'listReviews',
          'Lists reviews, newest first',
          {
            200: reply('A page', z.object({ reviews: z.array(reviewRecord), next_cursor: z.string().nullable() })),
            ...malformed,
          },
          { parameters: inQuery(listQuery) },
        ),
      },
      '/v1/reviews/{id}': {
        parameters: inPath('id'),
        get: guarded('getReview', 'Gives a review and its result', { 200: reply('It', review), ...unknownReview }, {}),
        delete: guarded(
          'cancelReview',
          'Cancels a queued or running review',
          {
            200: reply('Cancelled', reviewRecord.extend({ result: z.null() })),
            ...unknownReview,
            409: failure('It has already ended'),
          },
          {},
        ),
      },
      '/v1/stats': {
        get: guarded(
          'getStats',
          'Gives the length of the queue, and totals of the reviews that ended',
          { 200: reply('The figures', figuresSchema.extend({ days: z.int(), queue, spend })), ...malformed },
          { parameters: inQuery(statsQuery) },
        ),
      },
      '/healthz': { get: { operationId: 'getHealth', summary: 'Liveness', responses: { 200: ok } } },
      '/readyz': {
        get: {
          operationId: 'getReadiness',
          summary: 'Readiness',
          responses: { 200: ok, 503: failure('Redis is unavailable, or the server is shutting down') },
        },
      },
      '/metrics': {
        get: { operationId: 'getMetrics', summary: 'Metrics', responses: { 200: { description: 'Prometheus text' } } },
      },
    },
  };
}
