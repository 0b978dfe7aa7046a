import { ForgeError, messageOf, oneLine, type InlineDraft } from '@pragent/domain';
import { parsePatch, type StructuredPatch } from 'diff';
import type { PullApi } from './api';

/** Gitea accepts a comment on any line of any file, and then shows it beside no code. So we check what it does not. */
export async function readAnchors({ http, pullPath }: PullApi): Promise<(draft: InlineDraft) => boolean> {
  const files = parse(await http.getText(`${pullPath}.diff`), pullPath);
  const hunksByPath = new Map(files.map((file) => [pathOf(file), file.hunks]));
  return ({ path, end: { head, base } }) =>
    (hunksByPath.get(path) ?? []).some((hunk) =>
      head === undefined ? holds(hunk.oldStart, hunk.oldLines, base) : holds(hunk.newStart, hunk.newLines, head),
    );
}

const holds = (start: number, length: number, line = 0): boolean => line >= start && line < start + length;

const pathOf = ({ oldFileName, newFileName }: StructuredPatch): string | undefined =>
  (newFileName === '/dev/null' ? oldFileName : newFileName)?.replace(/^[ab]\//, '');

function parse(diff: string, pullPath: string): StructuredPatch[] {
  try {
    return parsePatch(diff);
  } catch (cause) {
    const message = `GET ${pullPath}.diff gave a diff that cannot be read: ${oneLine(messageOf(cause))}`;
    throw new ForgeError('unavailable', message, { cause });
  }
}
