import { lineAt, ReviewError } from '@pragent/domain';

/** Word processors and phones turn three hyphens into a dash. */
const RULE = /^(?:-{3,}|[—–][—–-]*)$/;

interface Parts {
  /** The front matter, without its rules. */
  readonly text: string;
  readonly linesBefore: number;
  readonly body: string;
}

/** Keys that were meant as front matter must never pass for instructions, or the skill would lose its scope unseen. */
export function splitFrontMatter(name: string, markdown: string, keys: readonly string[]): Parts {
  const lines = markdown.split('\n');
  const at = (index: number) => lines[index]?.trim() ?? '';
  const nextAfter = (index: number) => lines.findIndex((line, each) => each > index && line.trim() !== '');
  const isKey = (index: number) => keys.includes(/^(\w+) *[:=]/.exec(at(index))?.[1] ?? '');
  const mistake = (index: number, problem: string) =>
    new ReviewError('skills_invalid', `${name}, line ${index + 1}: ${problem}`);

  // Tools put a licence header above everything.
  const header = /^\s*<!--[^]*?-->[^\S\n]*\n/.exec(markdown)?.[0] ?? '';
  const first = nextAfter(lineAt(markdown, header.length) - 2);
  const second = nextAfter(first);
  const opens = (at(first) === '---' && header === '') || (RULE.test(at(first)) && isKey(second));
  if (!opens) {
    if (at(first).startsWith('```') && RULE.test(at(second)) && isKey(nextAfter(second))) {
      throw mistake(first, 'starts with a code fence; remove the lines of ```');
    }
    if (at(first) === '+++') throw mistake(first, 'has front matter in TOML; write it in YAML, between lines of ---');
    if (isKey(first) && lines.some((line) => line.trim() === '---')) {
      throw mistake(first, 'has front matter that never begins; put a line of --- above it');
    }
    return { text: '', linesBefore: 0, body: markdown.trim() };
  }

  const closing = lines.findIndex(
    (line, index) => index > first && (line.trim() === '---' || RULE.test(line) || line === '...'),
  );
  if (closing < 0) throw mistake(first, 'has front matter that never ends; close it with a line of ---');
  const body = lines.slice(closing + 1).join('\n');
  return { text: lines.slice(first + 1, closing).join('\n'), linesBefore: first + 1, body: body.trim() };
}
