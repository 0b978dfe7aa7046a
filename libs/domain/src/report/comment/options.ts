import type { Side } from '../../model/change';
import type { Layout } from '../../model/config/layout';
import type { Finding } from '../../model/finding';
import type { SizeLimit } from '../../model/limits';

export interface HiddenBlock {
  readonly whole: string;
  readonly blockersOnly: string;
}

export interface CommentOptions {
  readonly layout?: Layout;
  /** Leaves out the Files list, and the checks that did not fail. */
  readonly short?: boolean;
  readonly limit?: SizeLimit;
  /** Tells apart several comments on one pull request. */
  readonly commentId?: string;
  readonly showIds?: boolean;
  readonly linkTo?: (path: string, side: Side, line: number | null, endLine: number | null) => string;
  /** Markdown that closes a finding, such as a dismiss command. It is trusted, and not escaped. */
  readonly findingFooter?: (finding: Finding) => string;
  readonly hiddenBlock?: HiddenBlock;
}
