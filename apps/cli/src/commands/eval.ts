import type { Register } from './register';

export const registerEval: Register = () => undefined;
