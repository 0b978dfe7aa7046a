import type { PostedFinding } from '../history/state';
import type { Conversation, Venue } from '../pull-request/conversation';
import { waiversOf } from '../pull-request/waivers';
import type { Origin, OutcomeRecord } from '../records/records';
import { digest } from '../text/digest';
import type { ThreadResponse } from './responses';

export interface Collection extends Pick<Conversation, 'posted' | 'commands' | 'bindings'> {
  readonly responses: readonly ThreadResponse[];
  readonly origin: Origin;
  /** Milliseconds since the epoch. */
  readonly at: number;
}

type Act = Pick<OutcomeRecord, 'outcome' | 'by'>;

/** At most one record of each kind for a finding, however many people agree. */
export function outcomesOf(
  { forge, pullRequest, policy }: Pick<Venue, 'forge' | 'pullRequest' | 'policy'>,
  { posted = [], commands, bindings, responses, origin, at }: Collection,
): OutcomeRecord[] {
  const { dismissals } = waiversOf(commands, bindings, pullRequest.headId);
  const rowOf = new Map(posted.map(({ fingerprint, row }) => [fingerprint, row]));

  function actsOn({ fingerprint, row, fate }: PostedFinding): Act[] {
    const acts: Act[] = [
      // The findings of one row share an inline comment.
      ...responses.filter((response) => rowOf.get(response.fingerprint) === row),
      ...dismissals
        .filter((dismissal) => dismissal.fingerprint === fingerprint)
        .map(({ by }): Act => ({ outcome: 'dismissed', by })),
      ...(fate === 'fixed' ? [{ outcome: fate, by: null }] : []),
    ];
    return acts.filter((act) => act === acts.find(({ outcome }) => outcome === act.outcome));
  }

  return posted.flatMap((finding) => {
    const { runId, skill, model, fingerprint, severity, confidence } = finding;
    return actsOn(finding).map(({ outcome, by }): OutcomeRecord => ({
      type: 'finding_outcome',
      schema_version: 1,
      run_id: runId,
      ...origin,
      outcome_id: digest(forge.key, policy.comment.id, fingerprint, outcome).slice(0, 24),
      collected_at: new Date(at).toISOString(),
      skill,
      model,
      fingerprint,
      severity,
      confidence,
      outcome,
      by,
    }));
  });
}
