// A suite is skipped without its program, and Nx must not take that run for one that had it.
import { canProvide, SOURCES } from './programs.mjs';

console.log(Object.keys(SOURCES).filter(canProvide).join(' '));
