import { findConflictMarkers } from './conflicts';
import { findDirectionControls } from './direction';
import type { RuleCheck } from './hit';
import { findSecrets } from './secrets';

export const CHECKS: readonly RuleCheck[] = [findSecrets, findConflictMarkers, findDirectionControls];
