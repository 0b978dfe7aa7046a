import type { Register } from './register';

export const registerHistory: Register = () => undefined;
