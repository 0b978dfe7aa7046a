import { count, DAY_MS, plural, STATS_WORDS as words, visible, type DayFigures } from '@pragent/domain';

/** HTML that is safe to show. Only `markup` makes it, and the constant stylesheet. */
export interface Markup {
  readonly html: string;
}

type Content = Markup | string | number | readonly Content[];

function htmlOf(content: Content): string {
  if (typeof content === 'object') return 'html' in content ? content.html : content.map(htmlOf).join('');
  return visible(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose values are text, in an element or a quoted attribute, unless they are markup themselves. */
export const markup = (parts: TemplateStringsArray, ...values: readonly Content[]): Markup => ({
  html: parts.map((part, index) => part + htmlOf(values[index] ?? '')).join(''),
});

interface Slice {
  /** The stylesheet's name for a colour. */
  readonly colour: string;
  readonly value: number;
}

interface Column {
  /** Below the column. May be empty. */
  readonly label: string;
  /** The column in words, for a pointer and a screen reader. */
  readonly description: string;
  /** From the bottom up. */
  readonly slices: readonly Slice[];
}

const sumOf = (slices: readonly Slice[]) => slices.reduce((sum, { value }) => sum + value, 0);

const pieces = (slices: readonly Slice[], full: number): Markup[] =>
  slices
    .filter(({ value }) => value > 0)
    .map(
      ({ colour, value }) => markup`<i class="${colour}" style="flex-basis:${((100 * value) / full).toFixed(2)}%"></i>`,
    );

/** A horizontal bar, which `full` would fill. */
export const bar = (description: string, slices: readonly Slice[], full = sumOf(slices)): Markup =>
  markup`<span class="bar" role="img" aria-label="${description}" title="${description}">${pieces(slices, full)}</span>`;

/** A round number from `value` up, whose half is round too, and a multiple of `least`. */
export function axisTop(value: number, least: number): number {
  const half = Math.max(value / 2, least);
  const unit = 10 ** Math.floor(Math.log10(half));
  return 2 * unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= half) ?? 10);
}

interface Axis {
  /** The smallest step that `show` can tell from nothing. */
  readonly least: number;
  readonly show: (value: number) => string;
}

export function columnChart(columns: readonly Column[], { least, show }: Axis): Markup {
  const top = axisTop(Math.max(...columns.map(({ slices }) => sumOf(slices))), least);
  const drawn = columns.map(
    ({ label, description, slices }) =>
      markup`<div role="img" aria-label="${description}" title="${description}">${pieces(slices, top)}<span>${label}</span></div>`,
  );
  return markup`<div class="chart">
<div class="axis" aria-hidden="true">${[top, top / 2, 0].map((value) => markup`<span>${show(value)}</span>`)}</div>
<div class="columns">${drawn}</div>
</div>`;
}

export const legend = (entries: readonly (readonly [colour: string, name: string])[]): Markup =>
  markup`<p class="legend">${entries.map(([colour, name]) => markup`<span><i class="${colour}"></i>${name}</span>`)}</p>`;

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
