import { showPath, visible } from '../../model/text';

/** Acts wherever it stands in the raw text, even in code: one of our markers, or a command to a CI log. */
const RAW_COMMAND = /<!--\s*p(?:ra|er)gent|##\[/i;

/** Not every version of GitLab sees a fence around a quick action, and no CI log sees one around `::error::`. */
const LINE_COMMAND = /^[ \t]*(?:\/[a-z]|::)/im;

/** Only these are passed on, because forges draw or run others: `math`, `mermaid`, `suggestion` and many more. */
const LANGUAGES: ReadonlySet<string> = new Set(
  `bash c cpp cs csharp css dart diff dockerfile elixir go graphql hcl html ini java javascript js json jsx kotlin kt lua
  php proto py python rb rs ruby rust scala scss sh shell sql swift tf toml ts tsx typescript xml yaml yml`.split(
    /\s+/,
  ),
);

const NAMED_ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

export const entity = (character: string): string => NAMED_ENTITIES[character] ?? `&#${character.charCodeAt(0)};`;

/** For an HTML block or attribute, where Markdown is not parsed. */
export const escapeHtml = (text: string): string => text.replace(/[&<>"]|(?<=##)\[/g, entity);

/** One line of code. What a code span cannot hold on every forge is written as HTML, which shows the same. */
export function codeSpan(code: string): string {
  if (code.includes('``') || code.includes('\\|') || RAW_COMMAND.test(code)) {
    return `<code>${code.replace(/[^\w ]|_/g, (sign) => (sign < '\x7f' ? entity(sign) : sign))}</code>`;
  }
  const ticks = code.includes('`') ? '``' : '`';
  const padding = /^[` ]|[` ]$/.test(code) && code.trim() !== '' ? ' ' : '';
  return ticks + padding + code + padding + ticks;
}

export const pathSpan = (path: string): string => codeSpan(showPath(path) || '""');

export function codeBlock(source: string, language: string): string {
  const code = visible(source);
  if (code.includes('```') || RAW_COMMAND.test(code) || LINE_COMMAND.test(code)) {
    // No line may start like a command, a fence or the rule of a table.
    const html = escapeHtml(code).replace(
      /^([ \t]*)([/:`|-])/gm,
      (_, indent: string, sign: string) => indent + entity(sign),
    );
    return `<pre><code>${html}</code></pre>`;
  }
  const name = language.toLowerCase();
  return `\`\`\`${LANGUAGES.has(name) ? name : ''}\n${code}\n\`\`\``;
}
