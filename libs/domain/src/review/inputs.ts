import { readableDescription } from '../agent/prompts/prefix';
import type { RunnerEvent } from '../agent/runs/runner';
import type { Change } from '../model/change';
import type { LayeredPolicy } from '../model/config/layers';
import { profileRiskPaths, type Profile } from '../model/config/profile';
import type { History } from '../model/history';
import type { Tier } from '../model/review';
import type { Instructions, SkillSet } from '../model/skill';
import type { Model } from '../ports/harness';
import type { Repository, Tree } from '../ports/repository';
import { readChange } from './classify';
import { findInstructions } from './instructions';
import type { SkillPlan } from './plan';

export interface ReviewInputs {
  readonly repository: Repository;
  readonly layered: LayeredPolicy;
  readonly skills: SkillSet;
  /** Absent when no model is configured. */
  readonly models?: (name: string) => Model;
  /** The project's instructions, or a source that the caller trusts to find them in. */
  readonly instructions?: Instructions | Pick<Tree, 'read'>;
  /** The author's title and description, as written. */
  readonly description?: string;
  readonly profile?: Profile;
  readonly fromFork?: boolean;
  readonly history?: History;
  readonly version: string;
  readonly observe: ReviewObserver;
}

/** The change, and what every run is told about it. */
export interface Survey {
  readonly change: Change;
  readonly instructions: Instructions | undefined;
  readonly description: string;
  readonly profile: Profile | undefined;
}

export async function survey(inputs: ReviewInputs): Promise<Survey> {
  const { repository, layered, skills, models, instructions: source, profile, observe } = inputs;
  const hasLockedSkill = skills.skills.some((skill) => skill.kind === 'model' && skill.required === 'locked');
  const change = await readChange(repository, {
    sensitivePaths: layered.policy.sensitive_paths,
    sensitiveSources: hasLockedSkill ? layered.orgPolicy.sensitive_paths : undefined,
    riskPaths: [...layered.policy.tiers.risk_paths, ...(profile ? profileRiskPaths(profile) : [])],
  });
  const warn = (message: string) => observe({ type: 'warning', message });
  const instructions =
    source && 'read' in source ? models && (await findInstructions(source, change.isSensitive, warn)) : source;
  return { change, instructions, profile, description: readableDescription(inputs.description ?? '') };
}

/** What happens while a review runs. Nothing here is redacted yet. */
export type ReviewEvent =
  | { readonly type: 'warning'; readonly message: string }
  | {
      readonly type: 'planned';
      readonly files: number;
      readonly tier: Tier | null;
      readonly skills: readonly string[];
      readonly plans: readonly SkillPlan[];
      readonly instructions: Instructions | undefined;
    }
  | RunnerEvent;

export type ReviewObserver = (event: ReviewEvent) => void;
