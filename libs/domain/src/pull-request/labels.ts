import type { Layer } from '../config/layers';
import type { FeedbackReader, PullRequest } from '../ports/forge';
import type { Entitlement } from './waivers';

/** The most thorough one wins. */
const LABELS = ['full', 'lite', 'skip'] as const;

/** The layer of a pull request's `pragent:` label. One that can lower the review counts only from entitled people. */
export async function labelLayer(
  { labels }: PullRequest,
  forge: Pick<FeedbackReader, 'whoLabelled'>,
  isEntitled: Entitlement,
): Promise<{ layers: Layer[]; notes: string[] }> {
  const notes: string[] = [];
  for (const force of LABELS) {
    const label = labels.find((each) => each.toLowerCase() === `pragent:${force}`);
    if (label === undefined) continue;
    const person = force === 'full' ? undefined : await forge.whoLabelled(label);
    if (force === 'full' || (person && (await isEntitled(person)))) {
      return { layers: [{ name: `label pragent:${force}`, values: { 'tiers.force': force } }], notes };
    }
    notes.push(`The label pragent:${force} was ignored, because whoever added it may not lower a review.`);
  }
  return { layers: [], notes };
}
