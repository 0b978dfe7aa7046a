import type { Register } from './register';

export const registerInit: Register = () => undefined;
