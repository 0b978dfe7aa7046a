import type { Layer } from '@pragent/domain';

/** The defaults that go with the name that the program is called by. */
export interface Persona {
  readonly name: string;
  readonly layers: readonly Layer[];
  readonly previousReview: boolean;
  readonly defaultBase?: string;
}

export const PRAGENT: Persona = { name: 'pragent', layers: [], previousReview: true };
