import type { Register } from './register';

export const registerServe: Register = () => undefined;
