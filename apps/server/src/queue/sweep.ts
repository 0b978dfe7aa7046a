import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@pragent/domain';
import { keys } from '../redis/keys';
import type { Services } from '../services';
import type { Site } from '../sites';
import { DAY_MS, type Intake } from './intake';

/** Its presence among a repository's heads says that the repository is enrolled. */
const ENROLLED = 'enrolled';
/** How often a worker looks whether a sweep is due. */
const LONGEST_NAP_MS = 30_000;

/** Forges do not resend webhooks, so workers take turns to look for heads that were missed. Runs until `stopping`. */
export async function keepSweeping(services: Services, intake: Intake, everyMs: number): Promise<void> {
  const { sites, redis, log, stopping } = services;
  while (!stopping.aborted) {
    for (const site of sites.values()) {
      try {
        const isOurTurn = await redis.set(keys.sweepTurn(site.id), '1', 'PX', everyMs, 'NX');
        if (isOurTurn) await sweepForge(site, everyMs, services, intake);
      } catch (error) {
        log.warn({ forge: site.id, error: messageOf(error) }, 'Sweep failed');
      }
    }
    await sleep(Math.min(everyMs / 4, LONGEST_NAP_MS), undefined, { signal: stopping }).catch(() => undefined);
  }
}

async function sweepForge(site: Site, everyMs: number, services: Services, intake: Intake): Promise<void> {
  const { redis, log, stopping } = services;
  const startedAt = Date.now();
  // A repository that the last sweep did not see has been enrolled since then.
  const enrolledAt = Number((await redis.get(keys.sweptAt(site.id))) ?? startedAt);
  const repos = (await site.host.listRepositories(stopping)).filter(site.allows);
  let queued = 0;
  for (const repo of repos) {
    if (stopping.aborted) return;
    // A sweep of many repositories may outlast its turn.
    await redis.pexpire(keys.sweepTurn(site.id), everyMs);
    try {
      queued += await sweepRepository(site, repo, enrolledAt, services, intake);
    } catch (error) {
      log.warn({ forge: site.id, repo, error: messageOf(error) }, 'Sweep of a repository failed');
    }
  }
  await redis.set(keys.sweptAt(site.id), startedAt, 'PX', everyMs * 2);
  log.info({ forge: site.id, repositories: repos.length, queued }, 'Sweep ended');
}

async function sweepRepository(
  site: Site,
  repo: string,
  enrolledAt: number,
  { redis, config, stopping }: Services,
  intake: Intake,
): Promise<number> {
  const name = { forge: site.id, repo };
  const key = keys.heads(name);
  const before = await redis.hkeys(key);
  const open = await site.host.listOpenPullRequests(repo, stopping);

  // Forges do not say when a head was pushed, so the heads that are there at enrolment are noted and left alone.
  const older = before.includes(ENROLLED) ? [] : open.filter(({ createdAt }) => createdAt < enrolledAt);
  await redis.hset(key, { ...Object.fromEntries(older.map(({ number, headId }) => [number, headId])), [ENROLLED]: 1 });
  await redis.pexpire(key, config.retention_days * DAY_MS + (config.sweep_every ?? 0));
  const stillOpen = new Set([ENROLLED, ...open.map(({ number }) => String(number))]);
  const closed = before.filter((field) => !stillOpen.has(field));
  for (const number of closed) await intake.collectFeedback({ ...name, number: Number(number) });
  if (closed.length > 0) await redis.hdel(key, ...closed);

  const heads = await redis.hgetall(key);
  let queued = 0;
  for (const { number, headId, draft } of open) {
    if (draft || heads[number] === headId || (await redis.exists(keys.lease({ ...name, number })))) continue;
    await intake.request({ ...name, number, headId, trigger: 'sweep' });
    queued++;
  }
  return queued;
}
