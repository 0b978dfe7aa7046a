import { LIMITS } from '@pragent/domain';

export interface ReadLimits {
  readonly changedFiles: number;
  readonly diffBytes: number;
  readonly fileDiffBytes: number;
  readonly fileBytes: number;
  readonly searchMilliseconds: number;
}

export const READ_LIMITS: ReadLimits = { ...LIMITS, searchMilliseconds: 20_000 };
