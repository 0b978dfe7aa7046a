import type { Change } from '../change/change';
import type { ChangedFile } from '../change/changed-file';
import type { Area } from '../review/review';

const FOLDER_DEPTH = 2;
const MAX_AREAS = 12;

/** Where a large change lies: its riskiest and busiest folders, and then the rest as one. */
export function structureOf({ files, riskOf }: Change): Area[] {
  const byFolder = new Map<string, ChangedFile[]>();
  for (const file of files) {
    const folder = `${file.path.split('/').slice(0, -1).slice(0, FOLDER_DEPTH).join('/') || '.'}/`;
    const members = byFolder.get(folder) ?? [];
    members.push(file);
    byFolder.set(folder, members);
  }
  const areaOf = (folder: string | null, members: readonly ChangedFile[]): Area => {
    const sum = (side: 'added' | 'removed') =>
      members.reduce((lines, { diff }) => lines + (diff.kind === 'text' ? diff[side] : 0), 0);
    return { folder, files: members.length, added: sum('added'), removed: sum('removed'), risky: members.some(riskOf) };
  };
  const areas = [...byFolder]
    .map(([folder, members]) => ({ area: areaOf(folder, members), members }))
    .sort(({ area: a }, { area: b }) => Number(b.risky) - Number(a.risky) || b.added + b.removed - a.added - a.removed);
  const rest = areas.slice(MAX_AREAS).flatMap(({ members }) => members);
  return [...areas.slice(0, MAX_AREAS).map(({ area }) => area), ...(rest.length > 0 ? [areaOf(null, rest)] : [])];
}
