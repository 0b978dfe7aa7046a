import type { Tier } from './review';

export type Effort = 'low' | 'medium' | 'high';

export const TOOL_NAMES = ['read_file', 'grep', 'glob', 'list', 'read_diff', 'list_deps'] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

export const DEFAULT_TOOL_BUDGET = 30;

export interface ModelSkill {
  readonly kind: 'model';
  readonly name: string;
  readonly description: string;
  /** What to look for, in Markdown. */
  readonly body: string;
  /** Empty means every file. */
  readonly paths: readonly string[];
  readonly exclude: readonly string[];
  readonly crossBatch: boolean;
  readonly tools: readonly ToolName[];
  /** Tool calls for each run. */
  readonly toolBudget: number;
  readonly minConfidence?: number;
  /** Where it comes from, as in `preset` or `.pragent/skills/api.md`. */
  readonly source: string;
  /** The tiers that choose it. A named skill runs whatever this says. */
  readonly tiers: readonly Tier[];
  /** Names from `LANGUAGES`. Empty means every file. */
  readonly languages: readonly string[];
  /** In place of the tier's model. */
  readonly models: Readonly<Partial<Record<Tier, string>>>;
  readonly effort?: Effort;
  /** Runs in every tier. `locked` when the org policy requires it, and then nothing in a repository can narrow it. */
  readonly required?: 'yes' | 'locked';
}

export const RULES_SKILL = { kind: 'rules', name: 'rules' } as const;

export interface SkillSet {
  /** `rules`, if it is there, is last. */
  readonly skills: readonly Skill[];
  /** Whether they were asked for by name, and so all run. Otherwise the tier chooses among them. */
  readonly named: boolean;
}

export type Skill = ModelSkill | typeof RULES_SKILL;

const DEFAULT_BLOCKING = `## Blocking

A bug, a security vulnerability or a broken configuration blocks the merge. Anything else is a suggestion.`;

/** The skill's text, which always says what blocks. */
export function instructionsOf({ body }: ModelSkill): string {
  const prose = body.replace(/^ {0,3}(`{3,}|~{3,})[^]*?^ {0,3}\1/gm, '');
  const hasSection = /^ {0,3}#{1,6}[ \t]+[*_]*blocking\b|^blocking:?[ \t]*\n(?:=+|-+)[ \t]*$/im.test(prose);
  return hasSection ? body : `${body}\n\n${DEFAULT_BLOCKING}`;
}

export interface Instructions {
  readonly source: string;
  readonly text: string;
}
