import * as z from 'zod';
import type { Finding } from '../findings/finding';
import { TIERS, type Review, type SkillReview } from '../review/review';

const severity = z.enum(['blocking', 'suggestion']);
const lineNumber = z.int().nullable();

const storedFinding = z.object({
  fingerprint: z.string(),
  duplicateOf: z.string().nullable(),
  /** Empty for a file that the change does not touch. */
  contentId: z.string(),
  file: z.string(),
  side: z.enum(['base', 'head']),
  line: lineNumber,
  endLine: lineNumber,
  severity,
  category: z.string(),
  confidence: z.number(),
  title: z.string(),
  explanation: z.string(),
  suggestedFix: z.string(),
  suggestion: z.string(),
  quote: z.string(),
  verified: z.boolean().nullable(),
});

const check = z.object({
  section: z.string(),
  name: z.string(),
  status: z.enum(['pass', 'fail', 'n/a']),
  detail: z.string(),
});

const storedSkill = z.object({
  name: z.string(),
  setupId: z.string(),
  /** The content ids of the files that need no second review. */
  covered: z.array(z.string()),
  findings: z.array(storedFinding),
  remarks: z
    .object({
      confidence: z.number().nullable(),
      confidenceReason: z.string(),
      summaries: z.array(z.object({ batch: z.int(), text: z.string() })),
      checks: z.array(z.object({ batch: z.int(), dropped: z.int(), findings: z.int(), checks: z.array(check) })),
    })
    .optional(),
});

/** What a command meant when it was first seen. With no field but `command`, it was about nothing that we had shown. */
const binding = z.object({
  command: z.string(),
  dismisses: z.array(z.object({ fingerprint: z.string(), severity, file: z.string(), title: z.string() })).optional(),
  /** The head that it lets through. */
  overrides: z.string().optional(),
  /** The head that it asks a full review of. */
  deepens: z.string().optional(),
});

const codeMark = z.object({ length: z.int(), hash: z.string() });

/** A finding that people were shown. It outlives the finding, since feedback may come later. */
const postedFinding = z.object({
  fingerprint: z.string(),
  /** The fingerprint that leads its row. */
  row: z.string(),
  runId: z.string(),
  skill: z.string(),
  model: z.string().nullable(),
  severity,
  confidence: z.number(),
  file: z.string(),
  category: z.string(),
  contentId: z.string(),
  /** Its code at the head, while it is open and has lines there. */
  mark: codeMark.optional(),
  /** `ended`: dismissed, or gone with no sign of a fix. */
  fate: z.enum(['open', 'fixed', 'ended']),
});

/** All that one review of a pull request hands to the next. */
export const stateSchema = z.object({
  version: z.literal(1),
  head: z.string(),
  changeId: z.string(),
  spentUsd: z.number(),
  triage: z.object({ tier: z.enum(TIERS), reason: z.string() }).optional(),
  skills: z.array(storedSkill),
  bindings: z.array(binding),
  posted: z.array(postedFinding).optional(),
});

export type ReviewState = z.output<typeof stateSchema>;
export type StoredFinding = z.output<typeof storedFinding>;
export type Binding = z.output<typeof binding>;
export type CodeMark = z.output<typeof codeMark>;
export type PostedFinding = z.output<typeof postedFinding>;

/** The part of the state that comes from the pull request, and not from the review. */
export interface Carryover {
  readonly bindings?: readonly Binding[];
  readonly posted?: readonly PostedFinding[];
}

export function stateOf(review: Review, { bindings = [], posted }: Carryover = {}): ReviewState {
  const contentIds = new Map(review.files.map(({ path, contentId }) => [path, contentId]));
  const store = (finding: Finding) =>
    storedFinding.parse({ ...finding, contentId: contentIds.get(finding.file) ?? '' });

  function storeSkill(skill: SkillReview) {
    // A failure without files is the check across batches, which only a whole new review repeats.
    const isWhole = skill.failures.every(({ files }) => files.length > 0);
    const covered = isWhole && skill.model !== null ? [...skill.files.reviewed, ...skill.files.carried] : [];
    // Suggestions over the cap are kept, to move up when others are fixed.
    const waiting = skill.suppressed.filter(({ reason }) => reason === 'max_comments');
    const { confidence, confidenceReason, summaries, checks } = skill;
    return storedSkill.parse({
      name: skill.name,
      setupId: skill.setupId,
      covered: covered.flatMap((path) => contentIds.get(path) ?? []),
      findings: [...skill.findings, ...skill.dismissed, ...waiting].map(store),
      remarks: { confidence, confidenceReason, summaries, checks },
    });
  }

  const { head, changeId, spentUsd, tier, tierReason: reason, skills } = review;
  // While a blocker stands triage is passed over, and the retry after a dismissal must not pay for it.
  const triage = tier && /^(triage|rule:trivial_lines)/.test(reason) ? { tier, reason } : undefined;
  const carried = { bindings: [...bindings], posted: posted && [...posted] };
  return { version: 1, head, changeId, spentUsd, triage, skills: skills.map(storeSkill), ...carried };
}

/** The part that must outlive a lack of room. It carries no file, since their suggestions are gone. */
export const blockersOf = (state: ReviewState): ReviewState => ({
  ...state,
  posted: undefined,
  skills: state.skills.map(({ name, setupId, findings }) => ({
    name,
    setupId,
    covered: [],
    findings: findings.filter((finding) => finding.severity === 'blocking'),
  })),
});
