import { feedbackFigures, skillFeedback } from './feedback';
import type { CountedOutcome, CountedRun } from './read-record';
import type { DayFigures, GroupFigures, Grouping, StatsQuery, StatsReport } from './report';
import { isFirstCollected, weightier } from './stance';
import { Tally, type Spending } from './tally';

type GroupName = GroupFigures['name'];
type KeptOutcome = Omit<CountedOutcome, 'type' | 'schema_version' | 'outcome_id'>;

/** Takes the records of any number of histories, in any order, and counts each once. */
export class StatsLedger {
  private readonly runIds = new Set<string>();
  private readonly outcomes = new Map<string, KeptOutcome>();
  private readonly names = new Map<string, string>();
  private readonly total = new Tally();
  private readonly groups = new Map<GroupName, Tally>();
  private readonly days = new Map<string, Tally>();

  constructor(private readonly query: StatsQuery) {}

  /** Says whether the run is new. */
  addRun(run: CountedRun): boolean {
    if (this.runIds.has(run.run_id)) return false;
    this.runIds.add(run.run_id);
    if (!this.covers(run.started_at)) return true;

    const tier = run.tier ?? 'none';
    this.total.add(tier, [run]);
    tallyIn(this.days, dayOf(run.started_at)).add(tier, [run]);
    for (const [name, parts] of partsOf(run, this.query.by)) tallyIn(this.groups, name).add(tier, parts);
    return true;
  }

  /** Says whether the outcome is new. */
  addOutcome(outcome: CountedOutcome): boolean {
    const known = this.outcomes.get(outcome.outcome_id);
    if (isFirstCollected(outcome, known)) this.outcomes.set(outcome.outcome_id, this.compact(outcome));
    return !known;
  }

  report(): Omit<StatsReport, 'input'> {
    const { by, since } = this.query;
    const findings = this.judgedFindings();
    return {
      schema_version: 1,
      by,
      since: since === undefined ? null : new Date(since).toISOString(),
      total: { ...this.total.figures(), feedback: feedbackFigures(findings) },
      groups: this.groupFigures(findings),
      skills: [...groupBy(findings, ({ skill }) => skill)]
        .map(([name, judged]) => skillFeedback(name, judged))
        .sort(byName),
      days: [...this.days].map(([date, tally]) => dayFigures(date, tally)).sort((a, b) => (a.date < b.date ? -1 : 1)),
    };
  }

  /** Every outcome is held until the end, so they share one copy of each name. */
  private compact({
    repo,
    pr,
    skill,
    model,
    fingerprint,
    severity,
    confidence,
    outcome,
    collected_at,
  }: CountedOutcome) {
    const shared = <Name extends string>(name: Name) => entryOf(this.names, name, () => name) as Name;
    return {
      repo: shared(repo),
      pr,
      skill: shared(skill),
      model: model && shared(model),
      fingerprint,
      severity,
      confidence,
      outcome: shared(outcome),
      collected_at,
    };
  }

  private covers(moment: string): boolean {
    return this.query.since === undefined || Date.parse(moment) >= this.query.since;
  }

  private judgedFindings(): KeptOutcome[] {
    const deciding = new Map<string, KeptOutcome>();
    for (const outcome of this.outcomes.values()) {
      const finding = JSON.stringify([outcome.repo, outcome.pr, outcome.skill, outcome.fingerprint]);
      deciding.set(finding, weightier(deciding.get(finding) ?? outcome, outcome));
    }
    return [...deciding.values()].filter((outcome) => this.covers(outcome.collected_at));
  }

  private groupFigures(findings: readonly KeptOutcome[]): GroupFigures[] {
    const { by } = this.query;
    const judged = groupBy(findings, (each) => (by === 'month' ? monthOf(each.collected_at) : each[by]));
    const groups = [...new Set([...this.groups.keys(), ...judged.keys()])].map((name) => ({
      name,
      ...(this.groups.get(name) ?? new Tally()).figures(),
      feedback: feedbackFigures(judged.get(name) ?? []),
    }));
    return groups.sort(by === 'month' ? byName : byCost);
  }
}

function partsOf(run: CountedRun, by: Grouping): Iterable<readonly [GroupName, readonly Spending[]]> {
  if (by === 'repo') return [[run.repo, [run]]];
  if (by === 'month') return [[monthOf(run.started_at), [run]]];
  return groupBy(run.skills, ({ name, model }) => (by === 'skill' ? name : model));
}

const dayOf = (moment: string) => (moment.endsWith('Z') ? moment : new Date(moment).toISOString()).slice(0, 10);
const monthOf = (moment: string) => dayOf(moment).slice(0, 7);

function dayFigures(date: string, tally: Tally): DayFigures {
  const { runs, cost_usd, unpriced_runs } = tally.figures();
  return { date, runs, cost_usd, unpriced_runs };
}

const byName = (a: { name: GroupName }, b: { name: GroupName }) => ((a.name ?? '') < (b.name ?? '') ? -1 : 1);

const byCost = (a: GroupFigures, b: GroupFigures) =>
  (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || b.runs - a.runs || byName(a, b);

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

const tallyIn = <Key>(tallies: Map<Key, Tally>, key: Key) => entryOf(tallies, key, () => new Tally());

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return groups;
}
