import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves to the first truthy answer of `probe`. It asks less often with time, since asking slows what it waits for. */
export async function eventually(probe, withinMs = 45_000) {
  const started = Date.now();
  for (let waited = 0; waited < withinMs; waited = Date.now() - started) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(Math.min(30 + waited / 3, 250));
  }
  throw new Error(`Never came true: ${probe}`);
}
