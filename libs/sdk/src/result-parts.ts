import type { CompletedResult } from '@pragent/domain';

export type SkillResult = CompletedResult['skills'][number];
export type FindingResult = SkillResult['findings'][number];
