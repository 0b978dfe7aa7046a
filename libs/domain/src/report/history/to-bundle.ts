import { pathsOf } from '../../model/batch';
import { valuesOf } from '../../model/config/layers';
import type { RunRecord } from '../../model/records';
import type { Review } from '../../model/review';
import type { SkillPlan } from '../../review/plan';
import type { Redactor } from '../../review/redaction/redactor';
import type { ReviewRequest } from '../../review/review-change';
import { toResult } from '../result/to-result';
import { BUNDLE_VERSION, type Bundle } from './bundle';
import type { Journal } from './journal';

export interface BundleParts extends Pick<
  ReviewRequest,
  'layered' | 'description' | 'profile' | 'history' | 'hiddenFromTools' | 'limits'
> {
  readonly review: Review;
  readonly run: RunRecord;
  readonly journal: Journal;
  readonly byOpencode: boolean;
  readonly checkout: string | undefined;
  readonly contextLimit: number | undefined;
}

const planOf = ({ skill, batches, memory }: SkillPlan): Bundle['plans'][number] => ({
  skill,
  batches: batches.map(({ pieces }) => ({
    files: pathsOf(pieces),
    tokens: pieces.reduce((sum, { tokens }) => sum + tokens, 0),
  })),
  earlier: memory.findings,
  rejections: memory.rejections,
});

export function toBundle(parts: BundleParts, redactor: Redactor): Bundle {
  const { review, run, journal, layered } = parts;
  const settings = Object.entries(valuesOf(layered.policy)).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value, origin: layered.origins[key] ?? '', locked: layered.isLocked(key) },
  );
  const unredacted = {
    checkout: parts.checkout ?? null,
    settings,
    by_opencode: parts.byOpencode,
    org_settings: valuesOf(layered.orgPolicy),
    instructions: journal.planned?.instructions ?? null,
    description: parts.description ?? '',
    profile: parts.profile ?? null,
    dismissals: parts.history?.dismissals ?? [],
    plans: (journal.planned?.plans ?? []).map(planOf),
    runs: journal.runs.map(({ skill, label, calls, tools, cause = null }) => ({
      skill,
      label,
      requests: calls.length,
      tools,
      failure: cause,
    })),
  };
  return {
    format_version: BUNDLE_VERSION,
    repo: run.repo,
    pr: run.pr,
    uncommitted: review.uncommitted,
    change_id: review.changeId,
    max_turns: parts.limits.maxSteps,
    context_limit: parts.contextLimit ?? null,
    scrub_instructions: parts.hiddenFromTools !== undefined,
    ...redactor.deep(unredacted),
    spending: run.skills,
    result: toResult(review, { markdown: '', findingsBlock: '' }),
  };
}
