import type { ChangedFile } from '../change/changed-file';
import { pieceOf } from '../planning/pieces';
import type { Model } from '../planning/plan-review';
import type { Tokens } from '../ports/harness';
import { diffBlock } from '../prompts/prefix';
import { TRIAGE_SYSTEM_PROMPT } from '../prompts/triage';
import type { ReviewContext } from '../review/context';
import { triageForm } from '../runs/answers';
import { oneLine, shorten } from '../text/words';
import type { TierChoice } from './tier-rules';

const REASON_LENGTH = 200;

/** One cheap call. Anything but a clear answer leaves the change at lite. */
export async function triage(
  files: readonly ChangedFile[],
  model: Model,
  { change, runner }: Pick<ReviewContext, 'change' | 'runner'>,
  redact: (text: string) => string,
): Promise<TierChoice & { readonly model: Model; readonly tokens: Tokens }> {
  const result = await runner.run({
    skill: 'triage',
    label: 'triage',
    phase: 'review',
    order: 0,
    model,
    answer: triageForm(),
    prompt: () => ({
      system: TRIAGE_SYSTEM_PROMPT,
      shared: diffBlock(files.map((file) => pieceOf(file, change.numberedDiff(file)))),
      task: 'Call submit_triage now.',
    }),
  });
  const call = { model, tokens: result.tokens };
  if (!result.ok) return { tier: 'lite', reason: `triage_failed(${result.cause.kind})`, ...call };
  return {
    tier: result.answer.tier,
    reason: `triage:${shorten(oneLine(redact(result.answer.reason)), REASON_LENGTH)}`,
    ...call,
  };
}
