import { carriedSection, earlierSection, rejectedSection } from '../agent/prompts/history';
import { batchPrefix, briefing, descriptionSection, sections, structureSection } from '../agent/prompts/prefix';
import { profileSection } from '../agent/prompts/profile';
import { batchTask, crossBatchTask, REVIEW_SYSTEM_PROMPT } from '../agent/prompts/review';
import { reviewForm, type ReviewAnswer } from '../agent/runs/answers';
import type { JobResult } from '../agent/runs/runner';
import { batchTokens, halve, pathsOf, type Batch, type Piece } from '../model/batch';
import type { Recalled } from '../model/candidate';
import { CROSS_BATCH } from '../model/review';
import type { ReviewContext } from './context';
import { needsCrossBatchRun, type SkillPlan } from './plan';

/** A provider that reports an overflow whatever it is sent must not multiply the requests without end. */
const MAX_HALVINGS = 3;

export type BatchRun = JobResult<ReviewAnswer> & {
  readonly batch: number;
  readonly paths: readonly string[];
  /** It overflowed, and smaller runs took its place. Only its tokens count. */
  readonly replaced?: boolean;
};

export const prefixIdOf = (pieces: readonly Piece[]): string =>
  JSON.stringify(pieces.map(({ file, part }) => [file.path, part]));

/** Every batch of one skill, and then its cross-batch run. */
export async function runBatches(
  plan: SkillPlan,
  earlier: readonly Recalled[],
  context: ReviewContext,
): Promise<BatchRun[]> {
  const { skill, model, batches } = plan;
  const capacity = batchTokens(model.contextWindow);
  const opening = sections(
    briefing(context.change, context.instructions, capacity),
    structureSection(context.structure),
    descriptionSection(context.description),
  );
  const recollection = (concerns: (path: string) => boolean) =>
    sections(
      carriedSection(plan.carried.map(({ path }) => path)),
      earlierSection(earlier.filter(({ fate, finding }) => fate !== 'shelve' && concerns(finding.file))),
      rejectedSection(plan.memory.rejections, (path) => concerns(path) && Boolean(context.change.fileAt(path))),
    );
  const terms = { maxSteps: context.maxSteps, language: context.policy.language };
  const job = {
    skill: skill.name,
    phase: 'review',
    model,
    answer: reviewForm(),
    exploration: skill,
    effort: skill.effort,
  } as const;

  async function runBatch({ number, pieces }: Batch, halvings = 0): Promise<BatchRun[]> {
    const paths = pathsOf(pieces);
    const result = await context.runner.run({
      ...job,
      label: batches.length > 1 ? `${skill.name} ${number}/${batches.length}` : skill.name,
      // All skills take a batch at about the same time, while its prefix is still in the cache.
      order: number,
      prefixId: prefixIdOf(pieces),
      prompt: () => ({
        system: REVIEW_SYSTEM_PROMPT,
        shared: batchPrefix(sections(opening, context.profile && profileSection(context.profile, paths)), pieces),
        task: sections(
          recollection((path) => paths.includes(path) || !context.change.fileAt(path)),
          batchTask(skill, terms),
        ),
      }),
    });
    const run = { ...result, batch: number, paths };
    const overflowed = !result.ok && result.cause.kind === 'context_overflow';
    const halves = overflowed && halvings < MAX_HALVINGS ? halve(pieces) : undefined;
    if (!halves) return [run];
    const smaller = await Promise.all(halves.map((half) => runBatch({ number, pieces: half }, halvings + 1)));
    return [{ ...run, replaced: true }, ...smaller.flat()];
  }

  const runs = (await Promise.all(batches.map((batch) => runBatch(batch)))).flat();
  if (!needsCrossBatchRun(plan) || !runs.some(({ ok }) => ok)) return runs;

  const digests = batches.map(({ number, pieces }) => {
    const answers = runs.flatMap((run) => (run.ok && run.batch === number ? [run.answer] : []));
    const summary = answers.map((answer) => answer.summary ?? '').join(' ');
    return { number, paths: pathsOf(pieces), summary, findings: answers.flatMap(({ findings }) => findings) };
  });
  const across = await context.runner.run({
    ...job,
    label: `${skill.name} cross-batch`,
    order: batches.length + 1,
    prompt: () => ({
      system: REVIEW_SYSTEM_PROMPT,
      shared: opening,
      task: sections(
        recollection((path) => !plan.carried.some((file) => file.path === path)),
        crossBatchTask(skill, digests, terms, capacity),
      ),
    }),
  });
  return [...runs, { ...across, batch: CROSS_BATCH, paths: [] }];
}
