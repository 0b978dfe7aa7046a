import type { Defaults } from '@pragent/application';

/** A name that the program is called by, and the defaults that go with it. */
export interface Executable {
  readonly name: string;
  readonly layers: readonly Defaults[];
  readonly previousReview: boolean;
  /** Without a folder having been named for it. */
  readonly keepsHistory: boolean;
  readonly defaultBase?: string;
  /** Corrects the defaults that the help states. */
  readonly helpNote?: string;
  /** Why a review cannot go on when it has neither a provider nor opencode, if it cannot. */
  readonly withoutModel?: string;
}

export const PRAGENT: Executable = { name: 'pragent', layers: [], previousReview: true, keepsHistory: true };

/** The defaults of the Go tool, so that a pipeline written for it meets no surprise. */
export const PERGENT: Executable = {
  name: 'pergent',
  layers: [
    {
      name: 'the defaults of pergent',
      externalHarnessOnLaptop: true,
      values: {
        'comment.inline': 'none',
        status: false,
        max_cost_usd: 'none',
        max_pr_cost_usd: 'none',
        review_deleted: false,
      },
    },
  ],
  previousReview: false,
  keepsHistory: false,
  defaultBase: 'main',
  helpNote: `
As pergent, the defaults differ: base main, no spend ceiling, no previous review, no run history, and on a laptop
without a provider, opencode's own config.`,
  withoutModel:
    "OPENCODE_PROVIDER is not set; set it with OPENCODE_MODEL and OPENCODE_API_KEY, or PERGENT_USE_OPENCODE_CONFIG=true for opencode's own config, which has no sandbox",
};
