export type ErrorCode =
  'usage' | 'checkout_missing' | 'commit_missing' | 'head_mismatch' | 'diff_failed' | 'skills_invalid' | 'internal';

/** No review is possible. The message is one plain line that names the cause and the fix. */
export class ReviewError extends Error {
  override readonly name = 'ReviewError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
