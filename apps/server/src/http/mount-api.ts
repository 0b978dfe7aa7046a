import type { INestApplication } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { json, type Express, type RequestHandler } from 'express';
import { consoleFiles } from '../access/console-files';
import { identify, refuseLimited, refuseOtherOrigins, roleGuard } from './guards';
import { boardHeaders, noStore, strictHeaders } from '../access/headers';
import { Sessions } from '../access/sessions';
import type { Services } from '../services/services';
import type { BodyPacer } from './body-pacer';
import { parseRequests } from './errors';

const REQUEST_LIMIT = '16kb';

/** Its libraries are a tenth of the server's start, and most servers never show it. */
function boardOnDemand(queue: Queue): RequestHandler {
  let board: Promise<RequestHandler> | undefined;
  return async (...request) =>
    (await (board ??= import('./queue-board').then(({ queueBoard }) => queueBoard(queue))))(...request);
}

/** What the API has besides its controllers. A body of `/v1` is read only once its caller is known. */
export function mountApi(app: INestApplication, queue: Queue, services: Services, pacer: BodyPacer): void {
  const { access } = services.config;
  const sessions = new Sessions(services.redis, access);
  const readBody = json({ type: () => true, limit: REQUEST_LIMIT });
  // What a proxy says of the scheme and the host changes only the answer to that same request.
  (app.getHttpAdapter().getInstance() as Express).enable('trust proxy');
  app.useGlobalPipes(parseRequests);
  app.useGlobalGuards(roleGuard);
  app.use(strictHeaders());
  app.use(['/v1', '/auth', '/queues'], noStore, pacer.whileParsed);
  app.use('/v1', identify(access, sessions, 'Bearer'), readBody);
  app.use('/auth/token', refuseOtherOrigins(access), readBody);
  app.use('/queues', identify(access, sessions, 'Basic'), refuseLimited, boardHeaders(), boardOnDemand(queue));
  app.use(consoleFiles({ hasHistory: services.database !== undefined }));
}
