import type { ReviewReasons } from '@pragent/application';
import type { Person } from '@pragent/domain';

// Requests that join one review each leave a field in its record, so that none undoes another.

const COMMANDER = 'commander:';

/** Labels and commands may have changed unheeded while a pull request was a draft, or closed. */
const UNSETTLING = ['label', 'ready', 'reopen'];

export function demandField(trigger: string, sender: Person | undefined): [field: string, value: string] {
  if (trigger === 'command' && sender) return [COMMANDER + sender.id, sender.login];
  if (trigger === 'api') return ['demand:api', '1'];
  return [UNSETTLING.includes(trigger) ? 'demand:unsettled' : 'demand:change', '1'];
}

export const demandIn = (fields: Readonly<Record<string, string>>): ReviewReasons => ({
  always: 'demand:api' in fields,
  unsettled: 'demand:unsettled' in fields,
  ifChanged: 'demand:change' in fields,
  commanders: Object.entries(fields)
    .filter(([field]) => field.startsWith(COMMANDER))
    .map(([field, login]) => ({ id: field.slice(COMMANDER.length), login })),
});
