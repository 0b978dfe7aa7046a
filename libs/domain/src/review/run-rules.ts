import type { Change } from '../model/change';
import { NO_TOKENS } from '../model/cost';
import type { Failure } from '../model/review';
import { RULES_SKILL } from '../model/skill';
import { plural } from '../model/text';
import { checkFile, type RulesReport } from './checks/check-file';
import { secretsInDiff } from './checks/secrets';
import type { TimedOutcome } from './conclude';
import type { ReviewContext } from './context';
import { placeEarlier } from './findings/merge';
import type { Assignment } from './plan';
import { oversizedDiffs } from './plan-batches';
import type { ReviewRequest } from './review-change';
import { selectFiles } from './skip-rules';

const FILES_AT_ONCE = 32;

export interface Checked extends RulesReport {
  readonly unchecked: readonly string[];
  readonly durationSeconds: number;
}

/** When `rules` is not among the skills it reports nothing, and still collects the secrets. */
export async function checkByRules(change: Change, request: ReviewRequest): Promise<Checked> {
  const { repository, skills, layered, scanner, clock, signal } = request;
  const start = clock.now();
  const selected = skills.skills.includes(RULES_SKILL) ? selectFiles(RULES_SKILL, change, layered.policy).files : [];
  const files = selected.filter(({ diff }) => diff.kind === 'text');
  const reports: RulesReport[] = [];
  while (reports.length < files.length && !signal.aborted) {
    const some = files.slice(reports.length, reports.length + FILES_AT_ONCE);
    reports.push(
      ...(await Promise.all(some.map((file) => checkFile(file, { head: repository.head, change, scanner })))),
    );
  }
  const known = new Set(files.filter(({ diff }) => diff.kind === 'text' && diff.added > 0));
  const secrets = reports.flatMap((report) => report.secrets);
  for (const file of change.files) {
    if (!signal.aborted) secrets.push(...(await secretsInDiff(file, known.has(file), scanner)));
  }
  return {
    candidates: reports.flatMap(({ candidates }) => candidates),
    secrets,
    unlisted: reports.reduce((sum, report) => sum + report.unlisted, 0),
    unchecked: files.slice(reports.length).map(({ path }) => path),
    durationSeconds: (clock.now() - start) / 1000,
  };
}

export async function rulesOutcome(
  assignment: Assignment,
  checked: Checked,
  context: ReviewContext,
): Promise<TimedOutcome> {
  const { candidates, unchecked, unlisted, durationSeconds } = checked;
  const message = 'Cancelled before the rules had checked every file.';
  const cancelled: Failure[] =
    unchecked.length > 0 ? [{ files: unchecked, message, cause: { kind: 'cancelled', message } }] : [];
  // When no model skill runs, earlier blockers wait here until one can check them.
  const earlier = await placeEarlier(RULES_SKILL.name, assignment.memory.findings, context);
  return {
    ...assignment,
    name: RULES_SKILL.name,
    candidates: [...earlier, ...candidates],
    failures: [...oversizedDiffs(assignment.files), ...cancelled],
    notes: unlisted > 0 ? [`Not listed: ${plural(unlisted, 'more finding')} in the same files.`] : [],
    confidence: null,
    confidenceReason: '',
    summaries: [],
    checks: [],
    batches: 0,
    batchesFinished: 0,
    tokens: NO_TOKENS,
    durationSeconds,
  };
}
