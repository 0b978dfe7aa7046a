import { InjectQueue } from '@nestjs/bullmq';
import {
  Body,
  ConflictException,
  Controller,
  Delete,
  ForbiddenException,
  Get,
  HttpCode,
  Inject,
  NotFoundException,
  Param,
  Post,
  Query,
} from '@nestjs/common';
import { currentSpend } from '@pragent/adapters/server';
import type { Queue } from 'bullmq';
import type { Archive } from '../queue/archive';
import { QUEUE, type Intake } from '../queue/intake';
import { queueCounts } from '../queue/queue-counts';
import type { ReviewRecord } from '../queue/review-record';
import type { Services } from '../services';
import { ARCHIVE, INTAKE, SERVICES } from '../tokens';
import { orUnavailable, parseRequest } from './errors';
import { listQuery, newReview, statsQuery } from './requests';

@Controller('v1')
export class ReviewsController {
  constructor(
    @Inject(SERVICES) private readonly services: Services,
    @Inject(INTAKE) private readonly intake: Intake,
    @Inject(ARCHIVE) private readonly archive: Archive,
    @InjectQueue(QUEUE) private readonly queue: Queue,
  ) {}

  @Post('reviews')
  @HttpCode(202)
  async create(@Body() body: unknown) {
    const pull = parseRequest(newReview, body);
    const site = this.services.sites.get(pull.forge);
    if (!site) throw new NotFoundException(`no forge has this id; use ${[...this.services.sites.keys()].join(' or ')}`);
    if (!site.allows(pull.repo)) throw new ForbiddenException('the repository is not among the repos of this forge');
    return { id: await orUnavailable(this.intake.request({ ...pull, trigger: 'api' })) };
  }

  @Get('reviews')
  list(@Query() query: unknown) {
    return orUnavailable(this.archive.list(parseRequest(listQuery, query)));
  }

  @Get('reviews/:id')
  async show(@Param('id') id: string) {
    const review = await this.find(id);
    const hasResult = review.state === 'completed' || review.state === 'error';
    return { ...review, result: hasResult ? await orUnavailable(this.archive.resultOf(id)) : null };
  }

  @Delete('reviews/:id')
  async cancel(@Param('id') id: string) {
    await orUnavailable(this.intake.cancel(await this.find(id)));
    const review = await this.show(id);
    if (review.state !== 'cancelled') throw new ConflictException(`the review has already ended as ${review.state}`);
    return review;
  }

  @Get('stats')
  async stats(@Query() query: unknown) {
    const { days } = parseRequest(statsQuery, query);
    const { redis } = this.services;
    const [queue, figures, { month, orgUsd, day, repositories }] = await orUnavailable(
      Promise.all([queueCounts(this.queue, redis), this.archive.figures(days), currentSpend(redis, Date.now())]),
    );
    return { days, queue, ...figures, spend: { month, org_usd: orgUsd, day, repositories } };
  }

  private async find(id: string): Promise<ReviewRecord> {
    const review = await orUnavailable(this.archive.find(id));
    if (!review) throw new NotFoundException('no review has this id, or it is older than retention_days');
    return review;
  }
}
