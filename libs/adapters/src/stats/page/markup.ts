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
