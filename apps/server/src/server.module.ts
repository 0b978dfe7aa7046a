import { BullModule } from '@nestjs/bullmq';
import { Module, type DynamicModule } from '@nestjs/common';
import { OpenApiController } from './http/openapi';
import { ProbesController } from './http/probes.controller';
import { ReviewsController } from './http/reviews.controller';
import { WebhooksController } from './http/webhooks.controller';
import { reviewProcessor } from './queue/processor';
import { QUEUE, ReviewQueue } from './queue/review-queue';
import { KEY_PREFIX } from './redis/keys';
import { SERVICES, type Services, type WorkerServices } from './services/services';

const API_CONTROLLERS = [WebhooksController, ReviewsController, OpenApiController];

/** A job fails only when Redis refuses its bookkeeping, so it keeps trying. Its review's record outlives it. */
const JOB_OPTIONS = {
  attempts: 1000,
  backoff: { type: 'fixed', delay: 5000 },
  removeOnComplete: { count: 1000 },
  removeOnFail: true,
};

@Module({})
class ServerModule {}

export function serverModule(services: Services, worker: WorkerServices | undefined): DynamicModule {
  const { config, redis } = services;
  const queue = { connection: redis, prefix: KEY_PREFIX, defaultJobOptions: JOB_OPTIONS, skipVersionCheck: true };
  return {
    module: ServerModule,
    imports: [BullModule.registerQueue({ name: QUEUE, ...queue })],
    controllers: [ProbesController, ...(config.role === 'worker' ? [] : API_CONTROLLERS)],
    providers: [{ provide: SERVICES, useValue: services }, ReviewQueue, ...(worker ? [reviewProcessor(worker)] : [])],
  };
}
