import type { Command } from 'commander';
import type { Invocation } from '../invocation';

/** Adds a command to the program. Its action passes `exit` any code but 0, or throws. */
export type Register = (program: Command, invocation: Invocation, exit: (code: number) => void) => void;
