import type { Demand } from '@pragent/adapters/server';
import type { Person } from '@pragent/domain';

// Requests that join one review each leave a field in its record, so that none undoes another.

const COMMANDER = 'commander:';

export function demandField(trigger: string, sender: Person | undefined): [field: string, value: string] {
  if (trigger === 'command' && sender) return [COMMANDER + sender.id, sender.login];
  return [`demand:${trigger === 'api' || trigger === 'label' ? trigger : 'change'}`, '1'];
}

export const demandIn = (fields: Readonly<Record<string, string>>): Demand => ({
  always: 'demand:api' in fields,
  labelled: 'demand:label' in fields,
  ifChanged: 'demand:change' in fields,
  commanders: Object.entries(fields)
    .filter(([field]) => field.startsWith(COMMANDER))
    .map(([field, login]) => ({ id: field.slice(COMMANDER.length), login })),
});
