import { estimateTokens, pack } from '../planning/tokens';
import type { ModelSkill } from '../skills/skill';
import { showPath } from '../text/visible';
import { oneLine, plural } from '../text/words';
import { skillBlock, termsOf, type RunTerms } from './assignment';
import { fenceData } from './fence';
import { sections } from './prefix';

export interface BatchDigest {
  readonly number: number;
  readonly paths: readonly string[];
  readonly summary: string;
  readonly findings: readonly { readonly file: string; readonly title: string }[];
}

const describeBatch = ({ number, paths, summary, findings }: BatchDigest) =>
  [
    `Batch ${number}: ${paths.map(showPath).join(', ')}`,
    `Its reviewer said: ${oneLine(summary) || '(nothing)'}`,
    ...findings.map(({ file, title }) => `Already reported in ${showPath(file)}: ${oneLine(title)}`),
  ].join('\n');

export function crossBatchTask(
  skill: ModelSkill,
  batches: readonly BatchDigest[],
  terms: RunTerms,
  tokens: number,
): string {
  const [shown = []] = pack(batches.map(describeBatch), estimateTokens, tokens);
  return sections(
    '# The cross-batch check',
    `This change was too large for one run, so it was reviewed in ${batches.length} batches, and no reviewer saw all of \
it. You get no diff of your own. Your job is the seams: problems that show only when files of different batches are \
read together.`,
    fenceData('batches', shown.join('\n\n')),
    shown.length < batches.length &&
      `There was no room for ${plural(batches.length - shown.length, 'more batch', 'more batches')}.`,
    `From the names and summaries, pick the pairs that must agree: a definition and its users, a schema or migration and \
its queries, a producer and its consumer, a setting and the code that reads it, two edits to one shared rule. Use \
read_diff on both sides, and grep for names that were changed or removed. Look for one side changed without the other, \
for changes that contradict each other, and for one name, route or number claimed twice.`,
    `Report a problem only if it involves files of at least two batches, and name both in the explanation. Do not review \
single files again, do not repeat what is already reported, and leave out checks. Finding nothing is the usual result.`,
    `# Your assignment: ${skill.name}`,
    skillBlock(skill),
    termsOf(skill, terms),
    'Check the seams now, and finish by calling submit_review.',
  );
}
