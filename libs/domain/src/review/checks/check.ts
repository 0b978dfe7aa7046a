import { excerptOf, type Candidate } from '../../model/candidate';
import type { Change, ChangedFile } from '../../model/change';
import { changedLines, diffLines, linesOf } from '../../model/diff';
import { RULES_SKILL } from '../../model/skill';
import type { Repository } from '../../ports/repository';
import type { SecretMatch, SecretScanner } from '../../ports/secret-scanner';
import { squash, type LineRange } from '../findings/quotes';

/** A changed file at the head. Checks see all of it, since a key or a conflict can reach past a hunk. */
export interface CheckedFile {
  readonly path: string;
  readonly lines: readonly string[];
  /** The numbers of the lines that the change adds. */
  readonly added: ReadonlySet<number>;
  /** What the scanner found in the lines, joined by newlines. In order. */
  readonly secrets: readonly SecretMatch[];
}

/** What a check found, on lines of the head. It blocks, and is not verified. */
export interface Hit extends LineRange {
  readonly category: 'security' | 'correctness';
  readonly title: string;
  readonly explanation: string;
  readonly suggestedFix: string;
}

/** A check that needs no model. The skill `rules` runs them all. */
export type RuleCheck = (file: CheckedFile) => Hit[];

/** One bad file can break a rule on thousands of lines; a few say as much. */
const MAX_HITS_PER_FILE = 20;

export interface CheckResults {
  readonly candidates: readonly Candidate[];
  /** The older ones too, since a model could quote them. */
  readonly secrets: readonly string[];
  readonly unlisted: number;
}

interface CheckSetup {
  readonly repository: Repository;
  readonly change: Change;
  readonly scanner: SecretScanner;
  readonly checks: readonly RuleCheck[];
}

export async function checkFile(file: ChangedFile, setup: CheckSetup): Promise<CheckResults> {
  const { repository, change, scanner, checks } = setup;
  const added = changedLines(file, 'head');
  if (added.size === 0) return { candidates: [], secrets: [], unlisted: 0 };
  const content = await repository.head.read(file.path);
  const lines = content?.kind === 'text' ? linesOf(content.text) : linesInDiff(file);
  const text = lines.join('\n');
  const secrets = (await scanner.scan(file.path, text)).toSorted((a, b) => a.start - b.start);
  const hits = checks.flatMap((check) => check({ path: file.path, lines, added, secrets }));

  const maskedLines = secrets.length > 0 ? masked(text, secrets).split('\n') : lines;
  // A sensitive file's other values may be secrets that no scanner knows.
  const mayShow = !change.isSensitive(file.path);
  const candidates = hits.slice(0, MAX_HITS_PER_FILE).map((hit): Candidate => ({
    skill: RULES_SKILL.name,
    anchor: squash(lines.slice(hit.line - 1, hit.endLine).join('')),
    finding: {
      ...hit,
      file: file.path,
      side: 'head',
      severity: 'blocking',
      confidence: 1,
      suggestion: '',
      quote: mayShow ? (maskedLines[hit.line - 1] ?? '') : '',
      excerpt: mayShow ? excerptOf(maskedLines, hit.line, hit.endLine) : undefined,
      verified: null,
    },
  }));
  return {
    candidates,
    secrets: secrets.map(({ start, end }) => text.slice(start, end)),
    unlisted: hits.length - candidates.length,
  };
}

/** For a symlink, or a file too large to load: the lines that the diff shows, each at its number. */
function linesInDiff(file: ChangedFile): string[] {
  const lines: (string | undefined)[] = [];
  for (const { sign, head, text } of diffLines(file)) if (sign === '+' || sign === ' ') lines[head - 1] = text;
  return Array.from(lines, (line) => line ?? '');
}

/** Every line keeps its number. */
function masked(text: string, secrets: readonly SecretMatch[]): string {
  let [result, copied] = ['', 0];
  for (const { start, end } of secrets) {
    result += text.slice(copied, start) + text.slice(Math.max(start, copied), end).replace(/[^\n]+/g, '[redacted]');
    copied = Math.max(copied, end);
  }
  return result + text.slice(copied);
}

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
