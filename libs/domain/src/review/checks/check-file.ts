import { excerptOf, type Candidate } from '../../model/candidate';
import type { Change, ChangedFile } from '../../model/change';
import { changedLines, diffLines, linesOf } from '../../model/diff';
import { RULES_SKILL } from '../../model/skill';
import type { Tree } from '../../ports/repository';
import type { SecretScanner } from '../../ports/secret-scanner';
import { squash } from '../findings/quotes';
import { findConflictMarkers } from './conflict-markers';
import { findDirectionControls } from './direction-controls';
import { findSecrets } from './secrets';

/** One bad file can break a rule on thousands of lines; a few say as much. */
const MAX_HITS_PER_FILE = 20;

export interface RulesReport {
  readonly candidates: readonly Candidate[];
  readonly secrets: readonly string[];
  readonly unlisted: number;
}

/** The checks that need no model. They read the whole file, since a key or a conflict can reach past a hunk. */
export async function checkFile(
  file: ChangedFile,
  { head, change, scanner }: { head: Tree; change: Change; scanner: SecretScanner },
): Promise<RulesReport> {
  const added = changedLines(file, 'head');
  if (added.size === 0) return { candidates: [], secrets: [], unlisted: 0 };
  const content = await head.read(file.path);
  const lines = content?.kind === 'text' ? linesOf(content.text) : linesInDiff(file);
  const scanned = { path: file.path, lines, added };

  const { hits: secretHits, secrets, maskedLines } = await findSecrets(scanned, scanner);
  const hits = [...secretHits, ...findConflictMarkers(scanned), ...findDirectionControls(scanned)];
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
  return { candidates, secrets, unlisted: hits.length - candidates.length };
}

/** For a symlink, or a file too large to load: the lines that the diff shows, each at its number. */
function linesInDiff(file: ChangedFile): string[] {
  const lines: (string | undefined)[] = [];
  for (const { sign, head, text } of diffLines(file)) if (sign === '+' || sign === ' ') lines[head - 1] = text;
  return Array.from(lines, (line) => line ?? '');
}
