import type { Register } from './register';

export const registerDoctor: Register = () => undefined;
