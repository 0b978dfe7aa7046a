import type { RunRequest } from '@pragent/domain';
import { takesTaskBudget } from './catalog';
import type { Target } from './target';

// https://platform.claude.com/docs/en/build-with-claude/task-budgets
export const TASK_BUDGET_HEADERS = { 'anthropic-beta': 'task-budgets-2026-03-13' };
const MIN_TASK_BUDGET = 20_000;
const BYTES_PER_TOKEN = 3;

/** Only Anthropic's own endpoint is known to take the beta. A gateway may stand before a cloud that rejects it. */
const reachesAnthropic = ({ connection, model }: Target) =>
  connection.provider === 'anthropic' && model.api === 'anthropic-messages' && connection.baseUrl === undefined;

/** The value is part of the cache key, so it depends on nothing that differs between steps, or between runs of one prefix. */
export function taskBudgetFor(
  { taskTokens, shared }: Pick<RunRequest<unknown>, 'taskTokens' | 'shared'>,
  target: Target,
): number | undefined {
  if (taskTokens === undefined || !reachesAnthropic(target) || !takesTaskBudget(target.model.id)) return undefined;
  // The diff comes on top: a model that found its budget used up by the prompt would answer without looking.
  return Math.max(taskTokens, MIN_TASK_BUDGET) + Math.ceil(Buffer.byteLength(shared) / BYTES_PER_TOKEN);
}
