import { visible } from '@pragent/domain';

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

export interface Column {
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
