export const EXIT = {
  done: 0,
  failOn: 1,
  usage: 2,
  noReview: 3,
  notDelivered: 4,
  SIGINT: 130,
  SIGTERM: 143,
} as const;
