import {
  parseLayout,
  readHiddenBlock,
  renderComment as renderReview,
  writeHiddenBlock,
  type CompletedResult,
  type FindingResult,
  type HiddenBlock,
  type Layout,
  type SizeLimit,
} from '@pragent/domain';
import { parseCompleted } from './parse-result';
import { toReview } from './to-review';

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
