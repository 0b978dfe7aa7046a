import { fileURLToPath } from 'node:url';
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { Queue } from 'bullmq';
import type { RequestHandler } from 'express';

export function queueBoard(queue: Queue): RequestHandler {
  const serverAdapter = new ExpressAdapter().setBasePath('/queues');
  // The build copies the board's pages beside the folder of chunks.
  const uiBasePath = fileURLToPath(new URL('../queue-board', import.meta.url));
  // Removing a job behind the back of its review's record would leave that queued for ever.
  const queues = [new BullMQAdapter(queue, { readOnlyMode: true })];
  createBullBoard({ queues, serverAdapter, options: { uiBasePath, uiConfig: { boardTitle: 'pragent' } } });
  return serverAdapter.getRouter() as RequestHandler;
}
