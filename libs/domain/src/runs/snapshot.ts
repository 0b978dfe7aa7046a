import { describeFile } from '../change/numbered-diff';
import type { Snapshot } from '../ports/harness';
import { hiding } from '../tools/hiding';
import type { Sandbox } from '../tools/tool';

export const snapshotOf = ({ repository, change }: Pick<Sandbox, 'repository' | 'change'>): Snapshot => ({
  head: hiding(repository, change.isSensitive).head,
  diffs: () =>
    change.files
      .filter(({ path, diff }) => diff.kind === 'text' && !change.isSensitive(path))
      .map((file) => ({ path: file.path, text: `FILE ${describeFile(file)}\n${change.numberedDiff(file)}` })),
});
