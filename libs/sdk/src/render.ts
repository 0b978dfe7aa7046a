import {
  commentIdOf,
  dismissalOf,
  parseLayout,
  readHiddenBlock,
  renderComment as renderReview,
  reviewVerdict,
  skillVerdict,
  writeHiddenBlock,
  type CompletedResult,
  type Dismissal,
  type FindingResult,
  type HiddenBlock,
  type Layout,
  type SizeLimit,
  type SkillResult,
} from '@pragent/domain';
import { parseCompleted } from './parse-result';
import { toReview, toSkillReview } from './to-review';

export interface FileLines {
  /** The base for code that the change removes, else the head. */
  readonly commit: string;
  /** Not yet encoded for a URL. */
  readonly path: string;
  readonly line: number | null;
  readonly endLine: number | null;
}

export interface RenderOptions {
  /** One that is not valid gives the default. */
  readonly layout?: Layout;
  /** Leaves out the Files list, and the checks that did not fail. */
  readonly short?: boolean;
  /** The comment shrinks to fit, and says what it left out. */
  readonly limit?: SizeLimit;
  /** Tells apart several comments on one pull request. */
  readonly commentId?: string;
  readonly showIds?: boolean;
  /** The URL that a finding's place links to. */
  readonly linkTo?: (lines: FileLines) => string;
  /** Markdown that closes a finding, such as a dismiss command. It is trusted, and not escaped. */
  readonly findingFooter?: (finding: FindingResult) => string;
  /** A last line such as `comment.findings_block`, which counts towards the limit. It is trusted, and not escaped. */
  readonly hiddenBlock?: string;
}

/** The result as Markdown for a forge. Throws a `ResultError` for anything but a completed result. */
export function renderComment(result: CompletedResult, options: RenderOptions = {}): string {
  const { layout, limit, linkTo, findingFooter, hiddenBlock } = options;
  if (limit && !(limit.size > 0)) throw new RangeError('limit.size must be above 0; for no limit, leave limit out');
  const checked = parseCompleted(result);
  const findings = checked.skills.flatMap((skill) => skill.findings);
  const footers = new Map(findings.map((finding) => [finding.fingerprint, findingFooter?.(finding)]));

  return renderReview(toReview(checked), {
    ...options,
    layout: layout && parseLayout(layout.map(({ block, open }) => `${block}:${open ? 'open' : 'collapsed'}`)),
    linkTo: linkTo && ((path, side, line, endLine) => linkTo({ commit: checked[side], path, line, endLine })),
    findingFooter: ({ fingerprint }) => footers.get(fingerprint) ?? '',
    hiddenBlock: hiddenBlock === undefined ? undefined : inBothSizes(hiddenBlock),
  });
}

/** Only a block of our own, and an unsigned one, can be written again without its suggestions. */
function inBothSizes(whole: string): HiddenBlock {
  const state = readHiddenBlock(whole, undefined);
  return { whole, blockersOnly: state ? writeHiddenBlock(state).blockersOnly : whole };
}

/**
 * A copy of the result with these findings, and the others of their rows, moved to `dismissed`. Its verdicts and
 * `comment.markdown` follow. A dismissal that matches no finding does nothing.
 */
export function dismissFindings(result: CompletedResult, dismissals: readonly Dismissal[]): CompletedResult {
  const checked = parseCompleted(result);
  const standing = checked.skills.flatMap(({ findings }) => findings);
  const applied = new Map<string | null, Dismissal | undefined>(
    standing.map(({ fingerprint, former_fingerprint: former = fingerprint, severity }) => [
      fingerprint,
      dismissalOf({ fingerprint, severity }, dismissals) ?? dismissalOf({ fingerprint: former, severity }, dismissals),
    ]),
  );
  const skills = checked.skills.map((skill) =>
    setAside(skill, ({ fingerprint, duplicate_of }) => applied.get(fingerprint) ?? applied.get(duplicate_of)),
  );
  if (![...applied.values()].some(Boolean)) return checked;

  const decided = { ...checked, skills, verdict: reviewVerdict(skills.map(toSkillReview)) };
  const markdown = renderComment(decided, { showIds: true, commentId: commentIdOf(checked.comment.markdown) });
  return { ...decided, comment: { ...checked.comment, markdown } };
}

function setAside(skill: SkillResult, dismissalFor: (finding: FindingResult) => Dismissal | undefined): SkillResult {
  const moved = skill.findings.flatMap((finding) => {
    const dismissal = dismissalFor(finding);
    return dismissal ? [{ ...finding, by: dismissal.by, reason: dismissal.reason }] : [];
  });
  const findings = skill.findings.filter((finding) => !dismissalFor(finding));
  const rest = { ...skill, findings, dismissed: [...skill.dismissed, ...moved] };
  // No dismissal makes up for files that went unreviewed.
  if (skill.verdict === 'failed') return rest;
  return { ...rest, verdict: skillVerdict(toSkillReview(rest).findings, skill.failures) };
}
