import type { StatsReport } from '@pragent/domain';

export { findHistories, readHistories } from './read-histories';

/** One self-contained HTML page. It loads on demand, since no review needs it. */
export const statsPage = async (report: StatsReport): Promise<string> => (await import('./page/page')).pageOf(report);
