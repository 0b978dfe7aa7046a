import type { ChangedFile } from '../../model/change';
import { diffLines } from '../../model/diff';
import type { SecretScanner } from '../../ports/secret-scanner';
import type { Hit, Scanned } from './hit';

export interface FoundSecrets {
  /** Only those on added lines. */
  readonly hits: readonly Hit[];
  /** The older ones too, since a model could quote them. */
  readonly secrets: readonly string[];
  readonly maskedLines: readonly string[];
}

export async function findSecrets({ path, lines, added }: Scanned, scanner: SecretScanner): Promise<FoundSecrets> {
  const text = lines.join('\n');
  const matches = (await scanner.scan(path, text)).toSorted((a, b) => a.start - b.start);
  const hits: Hit[] = [];
  let [masked, copied, line, counted] = ['', 0, 1, 0];

  for (const { start, end, kind } of matches) {
    line += newlinesIn(text.slice(counted, start));
    counted = start;
    masked += text.slice(copied, start) + text.slice(Math.max(start, copied), end).replace(/[^\n]+/g, '[redacted]');
    copied = Math.max(copied, end);

    const numbers = Array.from({ length: newlinesIn(text.slice(start, end)) + 1 }, (_, index) => line + index);
    if (!numbers.some((number) => added.has(number)) || hits.at(-1)?.line === line) continue;
    hits.push({
      line,
      endLine: line + numbers.length - 1,
      category: 'security',
      title: `Committed secret: ${kind}`,
      explanation: 'Anyone who can read the repository or its history can use this credential.',
      suggestedFix:
        'Revoke it, since deleting the line leaves it in the history. Load its replacement from the environment or a secret store.',
    });
  }
  return {
    hits,
    secrets: matches.map(({ start, end }) => text.slice(start, end)),
    maskedLines: matches.length > 0 ? (masked + text.slice(copied)).split('\n') : lines,
  };
}

const newlinesIn = (text: string) => text.split('\n').length - 1;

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
