import { ForgeError, ReviewError } from '@pragent/domain';

export interface Diagnosis {
  readonly topic: 'git' | 'config' | 'profile' | 'plugins' | 'skills' | 'model' | 'forge';
  /** A `warning` may be fine; a `problem` would stop a review. Both say how to fix it. */
  readonly level: 'ok' | 'warning' | 'problem';
  readonly message: string;
}

/** Collects what the checks find. One that fails does not stop those that do not depend on it. */
export class Checkup {
  readonly diagnoses: Diagnosis[] = [];

  note(topic: Diagnosis['topic'], level: Diagnosis['level'], message: string): void {
    this.diagnoses.push({ topic, level, message });
  }

  async attempt<Result>(
    topic: Diagnosis['topic'],
    check: () => Result | Promise<Result>,
    level: Diagnosis['level'] = 'problem',
  ): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof ReviewError || error instanceof ForgeError)) throw error;
      this.note(topic, level, error.message);
      return undefined;
    }
  }
}
