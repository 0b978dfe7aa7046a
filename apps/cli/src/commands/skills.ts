import type { Register } from './register';

export const registerSkills: Register = () => undefined;
