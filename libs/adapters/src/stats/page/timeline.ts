import { count, plural, STATS_WORDS as words, type DayFigures } from '@pragent/domain';
import { columnChart, markup, type Column, type Markup } from './charts';

const DAY_MS = 86_400_000;
const MOST_DAYS = 92;
const MOST_MONTHS = 60;
const MOST_LABELS = 3;

interface Timeline {
  readonly unit: 'day' | 'month';
  /** Without gaps, so that a quiet week looks like one. */
  readonly periods: readonly DayFigures[];
}

export function timelineOf(days: readonly DayFigures[]): Timeline {
  const [first, last] = [new Date(days[0]?.date ?? 0), new Date(days.at(-1)?.date ?? 0)];
  const daySpan = (last.getTime() - first.getTime()) / DAY_MS + 1;
  const monthSpan =
    12 * (last.getUTCFullYear() - first.getUTCFullYear()) + last.getUTCMonth() - first.getUTCMonth() + 1;
  const unit = daySpan <= MOST_DAYS ? 'day' : 'month';
  const length = unit === 'day' ? daySpan : Math.min(monthSpan, MOST_MONTHS);

  const before = (steps: number) =>
    unit === 'day'
      ? new Date(last.getTime() - steps * DAY_MS).toISOString().slice(0, 10)
      : new Date(Date.UTC(last.getUTCFullYear(), last.getUTCMonth() - steps)).toISOString().slice(0, 7);
  return { unit, periods: Array.from({ length }, (_, index) => sumUp(before(length - 1 - index), days)) };
}

function sumUp(period: string, days: readonly DayFigures[]): DayFigures {
  const inside = days.filter(({ date }) => date.startsWith(period));
  const sum = (key: Exclude<keyof DayFigures, 'date'>) => inside.reduce((total, day) => total + (day[key] ?? 0), 0);
  return { date: period, runs: sum('runs'), cost_usd: sum('cost_usd'), unpriced_runs: sum('unpriced_runs') };
}

export function timelineCards(days: readonly DayFigures[]): Markup {
  const { unit, periods } = timelineOf(days);
  const labelEvery = Math.ceil(periods.length / MOST_LABELS);
  const parts = unit === 'day' ? ({ day: 'numeric' } as const) : ({ year: 'numeric' } as const);
  const dates = new Intl.DateTimeFormat('en', { month: 'short', ...parts, timeZone: 'UTC' });
  const columns = (colour: string, valueOf: (period: DayFigures) => number): Column[] =>
    periods.map((period, index) => ({
      label: index % labelEvery === Math.floor(labelEvery / 2) ? dates.format(new Date(period.date)) : '',
      description: `${period.date}: ${plural(period.runs, 'run')}, cost ${words.cost(period)}`,
      slices: [{ colour, value: valueOf(period) }],
    }));

  const costs = columns('main', ({ cost_usd: usd }) => usd ?? 0);
  const runs = columns('quiet', (period) => period.runs);
  const roundMoney = (usd: number) => words.money(usd).replace(/\.00$/, '');
  return markup`<div class="pair">
<section><h2>Cost per ${unit}</h2>${columnChart(costs, { least: 0.01, show: roundMoney })}</section>
<section><h2>Runs per ${unit}</h2>${columnChart(runs, { least: 1, show: count })}</section>
</div>`;
}
