import type { Register } from './register';

export const registerAgent: Register = () => undefined;
