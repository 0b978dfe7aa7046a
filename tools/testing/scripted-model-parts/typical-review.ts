import type { ModelReply, ModelRequest } from './types';

const STEPS = 4;
/** About 500 tokens. */
const REMARK = 'The callers need a look. '.repeat(78);

/** A reviewer that does what `--dry-run` assumes: three reads of `path`, then an answer. It finds nothing. */
export const typicalReview =
  (path: string, lines: number) =>
  ({ step, tools }: ModelRequest): ModelReply => {
    if (tools.includes('submit_triage')) {
      return { calls: [{ name: 'submit_triage', args: { tier: 'trivial', reason: 'Only a comment changed.' } }] };
    }
    const read = { name: 'read_file', args: { path, limit: lines } };
    return { text: REMARK, calls: [step < STEPS ? read : { name: 'submit_review', args: { findings: [] } }] };
  };

/** What the first requests of the runs cost as billed, over what they would cost with no cache. Output is left out. */
export function cachedShareOf(requests: readonly ModelRequest[], writeFactor = 1.25): number {
  const bills = requests.filter(({ step }) => step === 1).map(({ usage }) => usage);
  const sum = (weigh) => bills.reduce((total, usage) => total + weigh(usage), 0);
  return (
    sum(({ input, cacheRead, cacheWrite }) => input + cacheRead * 0.1 + cacheWrite * writeFactor) /
    sum(({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite)
  );
}
