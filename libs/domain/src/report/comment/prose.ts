import { visible } from '../../model/text';
import { codeBlock } from './code';
import { inline } from './inline';
import { paragraphs } from './structure';

const FENCE_START = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[ \t]*(\S*)/;
const LIST_ITEM = /^\s*([-*+]|\d{1,9}[.)])[ \t]+(?=\S)/;

interface Fence {
  readonly indent: number;
  readonly signs: string;
  readonly language: string;
  readonly lines: string[];
}

/**
 * Untrusted text of several lines. Paragraphs, lists and code keep their form, and all else is shown as written.
 * Each fence is written anew, so that no forge can see it end at another line than we do.
 */
export function prose(text: string): string {
  const parts: (Fence | string[])[] = [];
  let fence: Fence | undefined;
  let paragraph: string[] = [];
  for (const line of visible(text).split('\n')) {
    if (fence) {
      if (closes(fence, line)) fence = undefined;
      else fence.lines.push(line.slice(Math.min(fence.indent, indentOf(line))));
      continue;
    }
    fence = fenceOpenedBy(line);
    if (fence) parts.push(fence);
    if (fence || line.trim() === '') paragraph = [];
    else {
      if (paragraph.length === 0) parts.push(paragraph);
      paragraph.push(proseLine(line));
    }
  }
  return paragraphs(
    parts.map((part) => (Array.isArray(part) ? part.join('\n') : codeBlock(part.lines.join('\n'), part.language))),
  );
}

const indentOf = (line: string): number => line.length - line.trimStart().length;

function fenceOpenedBy(line: string): Fence | undefined {
  const [, indent = '', signs, language = ''] = FENCE_START.exec(line) ?? [];
  return signs ? { indent: indent.length, signs, language, lines: [] } : undefined;
}

const closes = (fence: Fence, line: string): boolean =>
  line.trim().startsWith(fence.signs) && /^(?:`+|~+)$/.test(line.trim()) && indentOf(line) < fence.indent + 4;

function proseLine(line: string): string {
  const [lead, marker] = LIST_ITEM.exec(line) ?? [];
  return lead && marker ? `${marker} ${inline(line.slice(lead.length))}` : inline(line);
}
