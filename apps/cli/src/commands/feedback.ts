import type { Register } from './register';

export const registerFeedback: Register = () => undefined;
