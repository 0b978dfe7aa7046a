import type { FallbackWork, SkillReview } from '../model/review';
import { plural } from '../model/text';
import type { SkillOutcome } from './run-skills';

/** Which models a skill's review rests on, with a note on carried files that a fallback reviewed. */
export function modelsUsed({ plan, endings }: SkillOutcome): Pick<SkillReview, 'model' | 'byFallback' | 'notes'> {
  if (!plan.model) return { model: null, notes: [] };
  const first = plan.model.name;
  const answered = endings.filter(({ ok }) => ok);
  const read = (answered.length > 0 ? answered : endings).flatMap(({ model, paths }) =>
    paths.map((path) => ({ path, model: model.name })),
  );
  const carried = plan.carried.map((file) => ({ path: file.path, model: plan.memory.fallbackOf?.(file) ?? first }));

  const byFallback = (files: typeof carried): FallbackWork[] =>
    plan.fallback
      .map(({ name }) => ({ model: name, files: files.filter(({ model }) => model === name).map(({ path }) => path) }))
      .filter(({ files }) => files.length > 0);
  const shareOf = (name: string) => (read.length > 0 ? read : carried).filter(({ model }) => model === name).length;
  const all = byFallback([...read, ...carried]);
  return {
    // The one with the most files. Of equals the later, since that is the news.
    model: all.reduce((most, { model }) => (shareOf(model) >= shareOf(most) ? model : most), first),
    ...(all.length > 0 && { byFallback: all }),
    notes: byFallback(carried).map(
      ({ model, files }) => `Carried the review of ${plural(files.length, 'file')} by the fallback ${model}.`,
    ),
  };
}
