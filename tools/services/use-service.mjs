import { beforeAll, describe, it } from '@jest/globals';
import { canProvide } from './programs.mjs';

/** The first use may have to download the program. */
const START_WITHIN_MS = 300_000;

const PROGRAMS = { gitea: 'gitea', redis: 'redis-server' };

/** The facts, such as its address, of the one instance that this test run shares. */
export async function useService(name) {
  const reply = await fetch(`${process.env.TEST_SERVICES_URL}/${name}`);
  if (!reply.ok) throw new Error(`Could not start ${name}: ${await reply.text()}`);
  return reply.json();
}

/** A `describe` for tests that need a service. Without its program they are skipped aloud, and in CI they fail. */
export function describeWithService(name, title, tests) {
  const program = PROGRAMS[name];
  if (canProvide(program)) {
    return describe(title, () => {
      beforeAll(() => useService(name), START_WITHIN_MS);
      tests();
    });
  }

  const reason = `"${title}" needs ${name}. Put ${program} on PATH, or micromamba, which then installs it.`;
  if (process.env.CI === 'true') return it(title, () => Promise.reject(new Error(reason)));
  process.stderr.write(`\nSKIPPED: ${reason}\n\n`);
  return describe.skip(title, tests);
}
