export const EXIT = {
  done: 0,
  failOn: 1,
  usage: 2,
  noReview: 3,
  notDelivered: 4,
  SIGINT: 130,
  SIGTERM: 143,
} as const;

/** The code for a command that a signal stopped. The signal's name is the reason for the abort. */
export const interruptedExit = ({ aborted, reason }: AbortSignal): number | undefined =>
  aborted ? EXIT[reason === 'SIGTERM' ? 'SIGTERM' : 'SIGINT'] : undefined;
