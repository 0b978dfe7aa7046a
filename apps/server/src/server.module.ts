import { BullModule, getQueueToken, InjectQueue } from '@nestjs/bullmq';
import { Inject, Module, type DynamicModule, type OnApplicationBootstrap } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { OpenApiController } from './http/openapi';
import { ProbesController } from './http/probes.controller';
import { ReviewsController } from './http/reviews.controller';
import { WebhooksController } from './http/webhooks.controller';
import { createArchive } from './queue/archive';
import { createIntake, QUEUE, type Intake } from './queue/intake';
import { reviewProcessor } from './queue/processor';
import { keepSweeping } from './queue/sweep';
import { KEY_PREFIX, type PullName } from './redis/keys';
import type { Services, WorkerServices } from './services';
import { ARCHIVE, INTAKE, SERVICES } from './tokens';

const API_CONTROLLERS = [WebhooksController, ReviewsController, OpenApiController];

/** A job fails only when Redis refuses its bookkeeping, so it keeps trying. Its review's record outlives it. */
const JOB_OPTIONS = {
  attempts: 1000,
  backoff: { type: 'fixed', delay: 5000 },
  removeOnComplete: { count: 1000 },
  removeOnFail: true,
};

@Module({})
export class ServerModule implements OnApplicationBootstrap {
  static of(services: Services, worker: WorkerServices | undefined): DynamicModule {
    const { config, redis } = services;
    const queue = { connection: redis, prefix: KEY_PREFIX, defaultJobOptions: JOB_OPTIONS, skipVersionCheck: true };
    return {
      module: ServerModule,
      imports: [BullModule.registerQueue({ name: QUEUE, ...queue })],
      controllers: [ProbesController, ...(config.role === 'worker' ? [] : API_CONTROLLERS)],
      providers: [
        { provide: SERVICES, useValue: services },
        { provide: ARCHIVE, useValue: createArchive(redis) },
        {
          provide: INTAKE,
          inject: [getQueueToken(QUEUE)],
          useFactory: (jobs: Queue<PullName>) => createIntake(redis, jobs, config),
        },
        ...(worker ? [reviewProcessor(services, worker)] : []),
      ],
    };
  }

  constructor(
    @Inject(SERVICES) private readonly services: Services,
    @Inject(INTAKE) private readonly intake: Intake,
    @InjectQueue(QUEUE) queue: Queue,
  ) {
    // The queue repeats the errors of its connection, which logs them.
    queue.on('error', () => undefined);
  }

  onApplicationBootstrap(): void {
    const { role, sweep_every } = this.services.config;
    if (role !== 'api' && sweep_every !== null) void keepSweeping(this.services, this.intake, sweep_every);
  }
}
