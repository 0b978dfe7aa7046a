import { CROSS_BATCH, type BatchChecks } from '../model/review';
import { oneLine, plural } from '../model/text';
import type { SkillOutcome } from './context';
import type { BatchRun } from './run-batches';

const MAX_CHECKS = 200;
const MAX_LEFT_OUT = 20;

export type AnsweredRun = BatchRun & { readonly ok: true };

/** What a skill's answers say besides their findings. A batch that was halved speaks with one voice. */
export function readAnswers(
  runs: readonly AnsweredRun[],
  toolBudget: number,
): Pick<SkillOutcome, 'confidence' | 'confidenceReason' | 'summaries' | 'checks' | 'notes'> {
  const batches = [...new Set(runs.map(({ batch }) => batch))].map((batch) => ({
    batch,
    answers: runs.filter((run) => run.batch === batch).map(({ answer }) => answer),
  }));
  const [leastSure] = runs
    .filter(({ batch }) => batch !== CROSS_BATCH)
    .map(({ answer }) => answer)
    .filter(({ confidence }) => confidence !== undefined)
    .sort((a, b) => (a.confidence ?? 0) - (b.confidence ?? 0));

  const checks = batches
    .map(({ batch, answers }): BatchChecks => {
      const all = answers
        .flatMap((answer) => answer.checks ?? [])
        .map(({ section = '', name, status, detail = '' }) => ({ section: oneLine(section), name, status, detail }));
      // Failed checks are the last to be dropped.
      const kept = new Set(
        all.toSorted((a, b) => Number(b.status === 'fail') - Number(a.status === 'fail')).slice(0, MAX_CHECKS),
      );
      const findings = answers.flatMap((answer) => answer.findings).length;
      return { batch, dropped: all.length - kept.size, findings, checks: all.filter((check) => kept.has(check)) };
    })
    .filter((each) => each.checks.length > 0);

  return {
    confidence: leastSure?.confidence ?? null,
    confidenceReason: oneLine(leastSure?.confidence_reason ?? ''),
    summaries: batches
      .map(({ batch, answers }) => ({ batch, text: oneLine(answers.map(({ summary = '' }) => summary).join(' ')) }))
      .filter(({ text }) => text !== ''),
    checks,
    notes: [...limitNotes(runs, toolBudget), ...checks.flatMap(unmatchedCheckNote), ...leftOutNote(runs)],
  };
}

function limitNotes(runs: readonly AnsweredRun[], toolBudget: number): string[] {
  const note = (limit: AnsweredRun['exhausted'], what: string) => {
    const hurried = runs.filter(({ exhausted }) => exhausted === limit).length;
    return hurried > 0 ? [`${plural(hurried, 'run')} ${what}, and answered with what had been read by then.`] : [];
  };
  return [
    ...note('calls', `spent the tool budget of ${plural(toolBudget, 'call')}`),
    ...note('steps', 'reached the last step that --max-turns allows'),
  ];
}

function unmatchedCheckNote({ checks, findings }: BatchChecks): string[] {
  const failed = checks.filter(({ status }) => status === 'fail').map(({ name }) => `"${oneLine(name)}"`);
  if (failed.length === 0 || findings > 0) return [];
  return [`${plural(failed.length, 'failed check')} came with no matching finding: ${failed.join(', ')}.`];
}

function leftOutNote(runs: readonly AnsweredRun[]): string[] {
  const all = runs.flatMap(({ answer }) => answer.left_out ?? []);
  const listed = all
    .slice(0, MAX_LEFT_OUT)
    .map(({ title, reason }) => oneLine(reason ? `${title} (${reason})` : title));
  const more = all.length > listed.length ? `; and ${all.length - listed.length} more` : '';
  return all.length > 0 ? [`Left out because of past dismissals: ${listed.join('; ')}${more}`] : [];
}
