import type { Person } from '../ports/forge';
import type { Conversation, Venue } from '../pull-request/conversation';
import type { OutcomeRecord } from '../records/records';
import { readThread } from '../render';

/** What someone did on the inline comment of a finding. */
export interface ThreadResponse {
  readonly fingerprint: string;
  readonly outcome: Extract<OutcomeRecord['outcome'], 'resolved' | 'thumbs_up' | 'thumbs_down'>;
  readonly by: string;
}

/** Only those who may dismiss a finding may rate one, so that passers-by cannot skew the figures that tune reviews. */
export async function readResponses(
  { forge, policy, isEntitled }: Pick<Venue, 'forge' | 'policy' | 'isEntitled'>,
  { hasThreads }: Pick<Conversation, 'hasThreads'>,
): Promise<ThreadResponse[]> {
  async function firstEntitled(people: readonly Person[]): Promise<Person | undefined> {
    for (const person of people) if (await isEntitled(person)) return person;
    return undefined;
  }

  const threads = (hasThreads ? await forge.listThreadFeedback?.() : undefined) ?? [];
  const responses: ThreadResponse[] = [];
  for (const { body, thumbsUp, thumbsDown, resolvedBy } of threads) {
    const fingerprint = readThread(body, policy.comment.id)?.fingerprint;
    if (fingerprint === undefined) continue;
    const acts = [
      ['thumbs_up', thumbsUp],
      ['thumbs_down', thumbsDown],
      ['resolved', resolvedBy ? [resolvedBy] : []],
    ] as const;
    for (const [outcome, people] of acts) {
      const person = await firstEntitled(people);
      if (person) responses.push({ fingerprint, outcome, by: person.login });
    }
  }
  return responses;
}
