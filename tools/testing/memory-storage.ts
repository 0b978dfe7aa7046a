import { checkpointSchema, storedStateSchema } from '@pragent/domain';

const MAX_REJECTIONS = 50;
const UNITS_PER_USD = 1e9;

const units = (usd) => Math.round(usd * UNITS_PER_USD);
const keyOf = (...parts) => JSON.stringify(parts);
const placeKey = ({ pullRequest, commentId }) => keyOf(pullRequest, commentId);
const parsed = (json) => json && JSON.parse(json);
/** As from Redis, only what the schema knows comes back. */
const loaded = (schema, json) => json && schema.parse(JSON.parse(json));
const dayOf = (at) => new Date(at).toISOString().slice(0, 10);
const monthOf = (at) => dayOf(at).slice(0, 7);

/** What the server's workers share. It passes the contract that Redis does, and nothing in it expires. */
export function memoryStorage() {
  const [saved, recalled, runs] = [new Map(), new Map(), new Map()];
  let turns = 0;

  const states = {
    takeTurn: async () => ++turns,
    load: async (place) => loaded(storedStateSchema, saved.get(placeKey(place))?.json),
    async save(place, turn, stored) {
      if (saved.get(placeKey(place))?.turn > turn) return false;
      saved.set(placeKey(place), { turn, json: JSON.stringify(stored) });
      return true;
    },
  };
  const rejections = {
    async replace(repository, from, given) {
      const entries = given.map((rejection) => keyOf(from, rejection));
      const stands = (entry) => entries.includes(entry) || placeKey(parsed(entry)[0]) !== placeKey(from);
      const all = new Set([...(recalled.get(repository) ?? []).filter(stands), ...entries]);
      recalled.set(repository, [...all].slice(-MAX_REJECTIONS));
    },
    recall: async (repository, except) =>
      (recalled.get(repository) ?? [])
        .map(parsed)
        .flatMap(([from, rejection]) => (from.pullRequest === except ? [] : [rejection]))
        .reverse(),
  };
  const checkpoints = {
    load: async (key) => loaded(checkpointSchema, runs.get(key)),
    save: async (key, checkpoint) => void runs.set(key, JSON.stringify(checkpoint)),
  };
  return { states, rejections, checkpoints, spend: memoryLedger() };
}

function memoryLedger() {
  const accounts = new Map();
  const periodOf = (scope, at) => ({ organisation: monthOf(at), repository: dayOf(at) })[scope];
  function accountOf({ scope, owner, openingUsd = 0 }, at) {
    const period = periodOf(scope, at);
    const key = keyOf(scope, owner, period);
    return accounts.get(key) ?? { key, scope, owner, period, charged: units(openingUsd), open: new Map() };
  }

  return {
    async reserve(reservation) {
      const { id, usd, budgets, at } = reservation;
      const terms = budgets.map((budget) => ({ ...budget, account: accountOf(budget, at) }));
      if (terms.some(({ account }) => account.open.has(id))) return { kind: 'reserved' };

      const inFlight = ({ open }) =>
        [...open.values()].reduce((sum, it) => sum + (it.until < at ? 0 : units(it.usd)), 0);
      const [tightest] = terms
        .map(({ scope, limitUsd, account }) => ({ scope, account, free: units(limitUsd) - account.charged }))
        .filter(({ free }) => free < units(usd))
        .map(({ scope, account, free }) => ({ scope, left: free + inFlight(account) }))
        .sort((a, b) => a.left - b.left);
      if (tightest) {
        const { scope, left } = tightest;
        return left < units(usd)
          ? { kind: 'short', scope, leftUsd: Math.max(left, 0) / UNITS_PER_USD }
          : { kind: 'busy', scope };
      }
      for (const { account } of terms) {
        accounts.set(account.key, account);
        account.charged += units(usd);
        account.open.set(id, reservation);
      }
      return { kind: 'reserved' };
    },
    async settle({ id, usd: reserved, budgets, at }, usd) {
      for (const account of budgets.map((budget) => accountOf(budget, at)))
        if (account.open.delete(id)) account.charged += units(usd) - units(reserved);
    },
    async spentOn(owner) {
      const { key, charged } = accountOf({ scope: 'pull_request', owner }, 0);
      return accounts.has(key) ? charged / UNITS_PER_USD : undefined;
    },
    current: async (at) => ({
      month: monthOf(at),
      orgUsd: accountOf({ scope: 'organisation', owner: '' }, at).charged / UNITS_PER_USD,
      day: dayOf(at),
      repositories: [...accounts.values()]
        .filter(({ scope, period }) => scope === 'repository' && period === dayOf(at))
        .map(({ owner, charged }) => ({ repository: owner, usd: charged / UNITS_PER_USD }))
        .sort((a, b) => b.usd - a.usd),
    }),
  };
}
