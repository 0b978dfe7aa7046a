export { checksByArea, countChecks, type CheckArea, type CheckCounts } from './checks';
export { renderComment } from './comment';
export { fileOutcomes, type FileGap, type FileOutcome } from './file-outcomes';
export { DEFAULT_LAYOUT, layoutProblem, parseLayout, type Layout } from './layout';
export { commentIdOf, commentMarker, isSummary } from './marker';
export { closedThread, readThread, renderThread, type ThreadOptions } from './thread';
export type { CommentOptions, HiddenBlock, SizeLimit } from './options';
export { tierWording } from './tier-wording';
export { coverageWarning, factsOf, failureText, findingFlags, findingPlace, headline, notesOf } from './wording';
