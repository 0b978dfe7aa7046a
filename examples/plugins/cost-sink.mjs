import { appendFile } from 'node:fs/promises';

/**
 * Appends each review's tier, verdict and cost to the file that COST_LOG names.
 *
 * @type {import('pragent').Plugin}
 */
export default {
  sinks: [
    {
      name: 'cost-log',
      async write(records) {
        const { repo, tier, verdict, cost_usd } = records.find(({ type }) => type === 'run');
        await appendFile(
          process.env.COST_LOG ?? 'costs.jsonl',
          `${JSON.stringify({ repo, tier, verdict, cost_usd })}\n`,
        );
      },
    },
  ],
};
