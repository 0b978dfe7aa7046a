export { stanceOf, type Stance } from './stance';
