import { fileURLToPath } from 'node:url';
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { INestApplication } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { json, raw, type RequestHandler } from 'express';
import type { Services } from '../services';
import { parseRequests } from './errors';
import { requireToken } from './require-token';

/** GitHub and GitLab send at most 25 MB. */
const WEBHOOK_LIMIT = '32mb';
const REQUEST_LIMIT = '16kb';

function queueBoard(queue: Queue): RequestHandler {
  const serverAdapter = new ExpressAdapter().setBasePath('/queues');
  // The build copies the board's pages beside the folder of chunks.
  const uiBasePath = fileURLToPath(new URL('../queue-board', import.meta.url));
  // Removing a job behind the back of its review's record would leave that queued for ever.
  const queues = [new BullMQAdapter(queue, { readOnlyMode: true })];
  createBullBoard({ queues, serverAdapter, options: { uiBasePath, uiConfig: { boardTitle: 'pragent' } } });
  return serverAdapter.getRouter() as RequestHandler;
}

/** What the API has besides its controllers. A body is read only once its token has been checked. */
export function mountApi(app: INestApplication, queue: Queue, { config }: Services): void {
  app.useGlobalPipes(parseRequests);
  // A signature is over the bytes as they were sent.
  app.use('/webhooks', raw({ type: () => true, limit: WEBHOOK_LIMIT, inflate: false }));
  app.use('/v1', requireToken(config.apiToken, 'Bearer'), json({ type: () => true, limit: REQUEST_LIMIT }));
  app.use('/queues', requireToken(config.apiToken, 'Basic'), queueBoard(queue));
}
