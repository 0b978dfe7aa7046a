import type { CheckName } from '../../model/config/allowances';
import type { SecretMatch } from '../../ports/secret-scanner';
import type { LineRange } from '../findings/quotes';

/** A changed file at the head. Checks see all of it, since a key or a conflict can reach past a hunk. */
export interface CheckedFile {
  readonly path: string;
  readonly lines: readonly string[];
  /** The numbers of the lines that the change adds. */
  readonly added: ReadonlySet<number>;
  /** The secrets in the lines, joined by newlines. In order. */
  readonly secrets: readonly SecretMatch[];
}

/** What a check found, on lines of the head. It blocks, and is not verified. */
export interface Hit extends LineRange {
  readonly check: CheckName;
  readonly category: 'security' | 'correctness';
  readonly title: string;
  readonly explanation: string;
  readonly suggestedFix: string;
}

/** A check that needs no model. The skill `rules` runs them all. */
export type RuleCheck = (file: CheckedFile) => Hit[];
