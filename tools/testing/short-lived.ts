/** Node's flags for a process that is over before optimised code would pay for its compiling. */
export const SHORT_LIVED = ['--no-opt', '--liftoff-only'];
