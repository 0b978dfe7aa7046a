import type { ChangedFile } from '../change/changed-file';
import { diffLines } from '../change/diff-lines';
import type { SecretScanner } from '../ports/secret-scanner';

/** For redaction alone: a transcript holds the whole diff. `isHeadKnown` leaves only the removed lines to scan. */
export async function secretsInDiff(
  file: ChangedFile,
  isHeadKnown: boolean,
  scanner: SecretScanner,
): Promise<string[]> {
  const lines = diffLines(file);
  if (lines.length === 0 || (isHeadKnown && !lines.some(({ sign }) => sign === '-'))) return [];
  // Unchanged lines stay, since a key may be only partly removed.
  const text = lines.flatMap(({ sign, text }) => (isHeadKnown && sign === '+' ? [] : text)).join('\n');
  return (await scanner.scan(file.path, text)).map(({ start, end }) => text.slice(start, end));
}
