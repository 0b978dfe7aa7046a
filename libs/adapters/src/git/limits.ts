import { LIMITS } from '@pragent/domain';

export interface ReadLimits {
  readonly changedFiles: number;
  readonly diffBytes: number;
  readonly fileDiffBytes: number;
  readonly fileBytes: number;
  readonly searchMilliseconds: number;
  /** How long a server may send nothing during a fetch. */
  readonly stallSeconds: number;
}

export const READ_LIMITS: ReadLimits = { ...LIMITS, searchMilliseconds: 20_000, stallSeconds: 60 };
