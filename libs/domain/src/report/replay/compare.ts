import { sumCosts } from '../../model/cost';
import type { Review } from '../../model/review';
import type { Bundle } from '../history/bundle';
import type { FindingResult, SkillResult } from '../result/schema';
import { toResult } from '../result/to-result';
import { feedbackOf } from '../stats/feedback';
import type { CountedOutcome } from '../stats/read-record';

/** Two models seldom quote the same code for one bug, so findings this near each other count as one. */
const NEAR_LINES = 3;

export interface ComparedFinding extends Pick<FindingResult, 'fingerprint' | 'file' | 'line' | 'severity' | 'title'> {
  readonly skill: string;
  /** What people made of it, if they ever saw it. */
  readonly people: 'accepted' | 'rejected' | null;
}

export type Comparison = ReturnType<typeof compareReplay>;
export type ReplaySide = Comparison['before'];

type ReplayFinding = FindingResult & { readonly skill: string; readonly wasDismissed: boolean };

const modelSkills = (skills: readonly SkillResult[]) => skills.filter(({ model }) => model !== null);
const modelsOf = (skills: readonly SkillResult[]) => [...new Set(skills.flatMap(({ model }) => model ?? []))];

/** One for each row, without what was carried over unread. */
function reportedBy(skills: readonly SkillResult[]): ReplayFinding[] {
  const all = skills.flatMap(({ name, findings, dismissed, files }) =>
    [...findings, ...dismissed]
      .filter(({ file }) => !files.carried.includes(file))
      .map((finding) => ({ ...finding, skill: name, wasDismissed: 'by' in finding })),
  );
  return all.filter(({ duplicate_of }) => !all.some(({ fingerprint }) => fingerprint === duplicate_of));
}

function isNear(a: ReplayFinding, b: ReplayFinding): boolean {
  if (a.file !== b.file || a.side !== b.side || a.line === null || b.line === null) return false;
  return a.line <= (b.end_line ?? b.line) + NEAR_LINES && b.line <= (a.end_line ?? a.line) + NEAR_LINES;
}

/** From each old finding to the new one that repeats it. The surest pairs are made first. */
function pair(before: readonly ReplayFinding[], after: readonly ReplayFinding[]): Map<ReplayFinding, ReplayFinding> {
  const pairs = new Map<ReplayFinding, ReplayFinding>();
  const free = new Set(after);
  const tests: ((a: ReplayFinding, b: ReplayFinding) => boolean)[] = [
    (a, b) => a.fingerprint === b.fingerprint,
    (a, b) => isNear(a, b) && a.category === b.category,
    (a, b) => isNear(a, b) && a.line === b.line,
  ];
  for (const isSame of tests) {
    for (const old of before.filter((finding) => !pairs.has(finding))) {
      const repeat = [...free].find((finding) => isSame(old, finding));
      if (repeat && free.delete(repeat)) pairs.set(old, repeat);
    }
  }
  return pairs;
}

/** Skills that all ran before are compared with themselves. A new one is compared with the whole of the old review. */
export function compareReplay(bundle: Bundle, replay: Review, outcomes: readonly CountedOutcome[]) {
  const now = modelSkills(toResult(replay, { markdown: '', findingsBlock: '' }).skills);
  const recorded = modelSkills(bundle.result.skills);
  const namesakes = recorded.filter(({ name }) => now.some((skill) => skill.name === name));
  const then = namesakes.length === now.length ? namesakes : recorded;

  const ofThisChange = outcomes.filter(({ repo, pr }) => repo === bundle.repo && pr === bundle.pr);
  const shown = ({ skill, fingerprint, file, line, severity, title, wasDismissed }: ReplayFinding): ComparedFinding => {
    const feedback = feedbackOf(ofThisChange.filter((outcome) => outcome.fingerprint === fingerprint));
    return { skill, fingerprint, file, line, severity, title, people: feedback ?? (wasDismissed ? 'rejected' : null) };
  };
  const failedOn = (skills: readonly SkillResult[], { skill, file }: ReplayFinding) => {
    const own = skills.filter(({ name }) => name === skill);
    return (own.length > 0 ? own : skills).some(({ files }) => files.not_reviewed.some(({ path }) => path === file));
  };

  const [before, after] = [reportedBy(then), reportedBy(now)];
  const pairs = pair(before, after);
  const repeats = new Set(pairs.values());
  const [gone, fresh] = [before.filter((old) => !pairs.has(old)), after.filter((finding) => !repeats.has(finding))];
  const unknown = [...gone.filter((old) => failedOn(now, old)), ...fresh.filter((each) => failedOn(then, each))];
  const spent = bundle.spending.filter(({ name }) => then.some((skill) => skill.name === name));
  const [costsThen, costsNow] = [spent.map(({ cost_usd }) => cost_usd), replay.skills.map(({ costUsd }) => costUsd)];
  return {
    before: { verdict: bundle.result.verdict, models: modelsOf(then), cost_usd: sumCosts(costsThen) },
    after: { verdict: replay.verdict, models: modelsOf(now), cost_usd: sumCosts(costsNow) },
    gained: fresh.filter((finding) => !unknown.includes(finding)).map(shown),
    lost: gone.filter((finding) => !unknown.includes(finding)).map(shown),
    kept: [...pairs].map(([old, { severity }]) => ({ ...shown(old), severity, severity_before: old.severity })),
    /** In files that the other side failed to review, so neither gained nor lost. */
    unknown: unknown.map(shown),
    failures: now.flatMap(({ name, failures }) => failures.map(({ message }) => `${name}: ${message}`)),
  };
}

export type Replayed = {
  readonly run_id: string;
  readonly repo: string;
  readonly pr: number | null;
  readonly head: string;
} & (Comparison | { readonly error: string });

export type ReplaySummary = ReturnType<typeof summarizeReplays>;
export type FindingCounts = ReturnType<typeof counts>;

const counts = (findings: readonly ComparedFinding[]) => ({
  findings: findings.length,
  accepted: findings.filter(({ people }) => people === 'accepted').length,
  rejected: findings.filter(({ people }) => people === 'rejected').length,
});

/** Only the replays that finished are counted, since one that failed would look cheap. */
export function summarizeReplays(replays: readonly Replayed[]) {
  const whole = replays.flatMap((replay) => ('error' in replay || replay.failures.length > 0 ? [] : replay));
  return {
    schema_version: 1,
    replays,
    total: {
      compared: whole.length,
      gained: counts(whole.flatMap(({ gained }) => gained)),
      lost: counts(whole.flatMap(({ lost }) => lost)),
      kept: counts(whole.flatMap(({ kept }) => kept)),
      cost_before_usd: sumCosts(whole.map(({ before }) => before.cost_usd)),
      cost_after_usd: sumCosts(whole.map(({ after }) => after.cost_usd)),
    },
  };
}
