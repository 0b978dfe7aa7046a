/** Node's flags for a process that is over before optimised code would pay for its compiling, or garbage would matter. */
export const SHORT_LIVED = ['--no-opt', '--liftoff-only', '--min-semi-space-size=16', '--initial-old-space-size=200'];
