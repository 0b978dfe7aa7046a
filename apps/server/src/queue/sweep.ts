import { setTimeout as sleep } from 'node:timers/promises';
import { waitsUntilReady } from '@pragent/application';
import { DAY_MS, messageOf } from '@pragent/domain';
import { keys } from '../redis/keys';
import type { ServedForge, Services } from '../services/services';
import type { ReviewQueue } from './review-queue';

/** Its presence among a repository's heads says that the repository is enrolled. */
const ENROLLED = 'enrolled';
/** How often a worker looks whether a sweep is due. */
const LONGEST_NAP_MS = 30_000;

type SweepServices = Services & { readonly queue: ReviewQueue };

/** Forges do not resend webhooks, so workers take turns to look for heads that were missed. Runs until `stopping`. */
export async function keepSweeping(services: SweepServices, everyMs: number): Promise<void> {
  const { forges, redis, log, stopping } = services;
  while (!stopping.aborted) {
    for (const forge of forges.values()) {
      try {
        const isOurTurn = await redis.set(keys.sweepTurn(forge.id), '1', 'PX', everyMs, 'NX');
        if (isOurTurn) await sweepForge(forge, everyMs, services);
      } catch (error) {
        log.warn({ forge: forge.id, error: messageOf(error) }, 'Sweep failed');
      }
    }
    await sleep(Math.min(everyMs / 4, LONGEST_NAP_MS), undefined, { signal: stopping }).catch(() => undefined);
  }
}

async function sweepForge(forge: ServedForge, everyMs: number, services: SweepServices): Promise<void> {
  const { redis, log, stopping } = services;
  const startedAt = Date.now();
  // A repository that the last sweep did not see has been enrolled since then.
  const enrolledAt = Number((await redis.get(keys.sweptAt(forge.id))) ?? startedAt);
  const repos = (await forge.host.listRepositories(stopping)).filter(forge.allows);
  let queued = 0;
  for (const repo of repos) {
    if (stopping.aborted) return;
    // A sweep of many repositories may outlast its turn.
    await redis.pexpire(keys.sweepTurn(forge.id), everyMs);
    try {
      queued += await sweepRepository(forge, repo, enrolledAt, services);
    } catch (error) {
      log.warn({ forge: forge.id, repo, error: messageOf(error) }, 'Sweep of a repository failed');
    }
  }
  await redis.set(keys.sweptAt(forge.id), startedAt, 'PX', everyMs * 2);
  log.info({ forge: forge.id, repositories: repos.length, queued }, 'Sweep ended');
}

async function sweepRepository(
  forge: ServedForge,
  repo: string,
  enrolledAt: number,
  { redis, config, stopping, queue }: SweepServices,
): Promise<number> {
  const name = { forge: forge.id, repo };
  const key = keys.heads(name);
  const before = await redis.hkeys(key);
  const open = await forge.host.listOpenPullRequests(repo, stopping);

  // Forges do not say when a head was pushed, so the heads that are there at enrolment are noted and left alone.
  const older = before.includes(ENROLLED) ? [] : open.filter(({ createdAt }) => createdAt < enrolledAt);
  await redis.hset(key, { ...Object.fromEntries(older.map(({ number, headId }) => [number, headId])), [ENROLLED]: 1 });
  await redis.pexpire(key, config.retention_days * DAY_MS + (config.sweep_every ?? 0));
  const stillOpen = new Set([ENROLLED, ...open.map(({ number }) => String(number))]);
  const closed = before.filter((field) => !stillOpen.has(field));
  for (const number of closed) await queue.collectFeedback({ ...name, number: Number(number) });
  if (closed.length > 0) await redis.hdel(key, ...closed);

  const heads = await redis.hgetall(key);
  let queued = 0;
  for (const { number, headId, draft } of open) {
    const pull = { ...name, number, headId, draft, trigger: 'sweep' };
    if (waitsUntilReady(pull) || heads[number] === headId || (await redis.exists(keys.lease(pull)))) continue;
    await queue.request(pull);
    queued++;
  }
  return queued;
}
