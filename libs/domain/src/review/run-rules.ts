import { NO_TOKENS } from '../budget/cost';
import type { Selection } from '../change/skip-rules';
import { oversizedDiffs } from '../planning/plan-batches';
import type { SecretScanner } from '../ports/secret-scanner';
import { checkFile, type RulesReport } from '../rules/check-file';
import { RULES_SKILL } from '../skills/skill';
import { plural } from '../text/words';
import type { ReviewContext, SkillOutcome } from './context';
import type { Failure } from './review';

const FILES_AT_ONCE = 32;

export async function runRules(
  selection: Selection,
  { repository, change }: ReviewContext,
  scanner: SecretScanner,
  signal: AbortSignal,
): Promise<{ outcome: SkillOutcome; secrets: string[] }> {
  const files = selection.files.filter(({ diff }) => diff.kind === 'text');
  const reports: RulesReport[] = [];
  while (reports.length < files.length && !signal.aborted) {
    const some = files.slice(reports.length, reports.length + FILES_AT_ONCE);
    reports.push(
      ...(await Promise.all(some.map((file) => checkFile(file, { head: repository.head, change, scanner })))),
    );
  }

  const unchecked = files.slice(reports.length).map(({ path }) => path);
  const message = 'Cancelled before the rules had checked every file.';
  const cancelled: Failure[] =
    unchecked.length > 0 ? [{ files: unchecked, message, cause: { kind: 'cancelled', message } }] : [];
  const unlisted = reports.reduce((sum, report) => sum + report.unlisted, 0);
  return {
    secrets: reports.flatMap(({ secrets }) => secrets),
    outcome: {
      ...selection,
      name: RULES_SKILL.name,
      candidates: reports.flatMap(({ candidates }) => candidates),
      failures: [...oversizedDiffs(selection.files), ...cancelled],
      notes: unlisted > 0 ? [`Not listed: ${plural(unlisted, 'more finding')} in the same files.`] : [],
      confidence: null,
      confidenceReason: '',
      summaries: [],
      checks: [],
      batches: 0,
      batchesFinished: 0,
      tokens: NO_TOKENS,
    },
  };
}
