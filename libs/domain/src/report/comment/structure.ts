/** These take Markdown that is already safe, and leave out parts that are empty. */

export const paragraphs = (parts: readonly string[]): string => parts.filter(Boolean).join('\n\n');

export const dotted = (parts: readonly string[]): string => parts.filter(Boolean).join(' · ');

export const bullets = (items: readonly string[]): string =>
  items
    .filter(Boolean)
    .map((item) => `- ${item}`)
    .join('\n');

export const titled = (heading: string, body: string): string => body && paragraphs([heading, body]);

/** `summary` is HTML. The blank lines make a forge parse the body as Markdown. */
export const fold = (summary: string, body: string, open: boolean): string =>
  body && `<details${open ? ' open' : ''}>\n<summary>${summary}</summary>\n\n${body}\n\n</details>`;

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}
