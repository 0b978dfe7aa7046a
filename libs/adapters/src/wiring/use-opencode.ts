import { ReviewError, type LayeredPolicy } from '@pragent/domain';
import { warnerOf, type Runtime } from './runtime';

/** What an org policy can lock, and opencode would not keep to. */
const BEYOND_OUR_CONTROL = [
  'max_cost_usd',
  'max_pr_cost_usd',
  'models.triage',
  'models.lite',
  'models.full',
  'models.oversized',
];

/** Says what using opencode gives up, or refuses where that is not the user's to give up. */
export function admitOpencode({ isLocked }: LayeredPolicy, runtime: Runtime): void {
  if (!runtime.operator.opencode) return;
  const { chosenBy, ignored } = runtime.operator.opencode;
  const locked = BEYOND_OUR_CONTROL.find(isLocked);
  if (locked !== undefined) {
    const problem = `the org policy locks ${locked}, which opencode (chosen by ${chosenBy}) would not keep to`;
    throw new ReviewError('usage', `${problem}; set a provider and pass --harness pi`);
  }
  const warn = warnerOf(runtime);
  warn(
    `Using opencode's own config, by ${chosenBy}. It has no sandbox and no spend ceiling, so do not use it on changes that you do not trust.`,
  );
  if (ignored)
    warn(`${ignored} is ignored, since opencode chooses the model. To name one, pass --model provider/model.`);
}

/** For what compares costs, which opencode does not report. */
export function refuseOpencode(what: string, { operator: { opencode } }: Runtime): void {
  if (!opencode) return;
  throw new ReviewError(
    'usage',
    `${what} cannot use opencode (chosen by ${opencode.chosenBy}); set a provider instead`,
  );
}
