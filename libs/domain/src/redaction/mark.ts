export const REDACTED = '[redacted]';

/** Anything shorter turns up in ordinary text. */
export const MIN_SECRET_LENGTH = 8;
