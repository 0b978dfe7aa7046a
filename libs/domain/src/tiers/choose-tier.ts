import type { Change } from '../change/change';
import type { ChangedFile } from '../change/changed-file';
import { estimateTokens } from '../planning/tokens';
import type { ReviewInputs } from '../review/inputs';
import { reviewableFiles, tierByRules, type TierChoice } from './tier-rules';

/** Few lines can still be long ones. */
const MAX_TRIAGE_TOKENS = 4000;

export interface TierDecision {
  /** `null` when the skills were named, or there is no model. */
  readonly tier: TierChoice['tier'] | null;
  readonly reason: string;
  /** When present, `tier` holds only until triage has seen these files. */
  readonly triage?: readonly ChangedFile[];
}

/** All of the choice that needs no model. */
export function chooseTier(change: Change, { skills, layered, models, history, fromFork }: ReviewInputs): TierDecision {
  const { policy, origins } = layered;
  const { force } = policy.tiers;
  if (skills.named) return { tier: null, reason: 'skills_named' };
  if (!models) return { tier: null, reason: 'no_model' };
  const forced = `forced(${origins['tiers.force'] ?? ''})`;
  if (force !== 'auto') return { tier: force === 'skip' ? 'trivial' : force, reason: forced };

  const { needsTriage, ...byRules } = tierByRules(change, policy);
  const atLeastLite = (reason: string) => ({ tier: 'lite', reason }) as const;
  if (byRules.tier !== 'trivial' && !needsTriage) return byRules;
  const triaged = needsTriage ? history?.triaged(change) : undefined;
  if (triaged && triaged.tier !== 'trivial') return triaged;
  // Only a model can tell that an earlier blocker is gone.
  if (history?.hasBlockers) return needsTriage ? byRules : atLeastLite('rule:earlier_blocker');
  if (!needsTriage) return byRules;
  if (fromFork) return atLeastLite('rule:fork');

  const files = reviewableFiles(change, policy);
  const isShort = estimateTokens(files.map(change.numberedDiff).join('\n')) <= MAX_TRIAGE_TOKENS;
  // Triage must not clear a change of which it could not see all.
  if (!isShort || files.length < change.files.length) return byRules;
  return triaged ?? { ...byRules, triage: files };
}
