import type { Register } from './register';

export const registerStats: Register = () => undefined;
