import { blocks, stands, type Candidate } from './candidate';
import { byRank, type Finding, type SuppressedFinding } from './finding';
import { identify } from './identity';

const WINDOW_LINES = 3;

export interface Aggregated {
  readonly findings: Finding[];
  readonly suppressed: SuppressedFinding[];
}

/** Merges the skills' findings into rows, caps the suggestions, and gives every finding its identity. */
export function aggregate(candidates: readonly Candidate[], maxSuggestions: number): (skill: string) => Aggregated {
  const ranked = candidates.toSorted(
    (a, b) => Number(stands(b)) - Number(stands(a)) || byRank(a.finding, b.finding) || byProof(a, b),
  );
  const identified = identify(ranked);
  const rows = mergeIntoRows(identified.filter(stands));
  const leadOf = new Map(rows.flatMap(([lead, ...others]) => others.map((other) => [other, lead] as const)));
  const overCap = new Set(
    rows
      .filter(([lead]) => !blocks(lead))
      .slice(maxSuggestions)
      .flat(),
  );

  return (skill) => {
    const aggregated: Aggregated = { findings: [], suppressed: [] };
    for (const candidate of identified.filter((each) => each.skill === skill)) {
      const { id, fingerprint } = candidate;
      const finding = {
        ...candidate.finding,
        id,
        fingerprint,
        duplicateOf: leadOf.get(candidate)?.fingerprint ?? null,
      };
      const reason = overCap.has(candidate) ? 'max_comments' : candidate.suppression?.reason;
      if (reason) aggregated.suppressed.push({ ...finding, reason, detail: candidate.suppression?.detail ?? '' });
      else aggregated.findings.push(finding);
    }
    return aggregated;
  };
}

const byProof = (a: Candidate, b: Candidate) =>
  Number(a.finding.verified === false) - Number(b.finding.verified === false);

function mergeIntoRows<Item extends Candidate>(ranked: readonly Item[]): [Item, ...Item[]][] {
  const rows: [Item, ...Item[]][] = [];
  const rowsByTopic = new Map<string, typeof rows>();
  for (const candidate of ranked) {
    const { file, side, category, line } = candidate.finding;
    const topic = JSON.stringify([file, side, category]);
    const neighbours = rowsByTopic.get(topic) ?? [];
    rowsByTopic.set(topic, neighbours);
    const row = neighbours.find(
      (members) => isNear(members[0].finding.line, line) && members.every(({ skill }) => skill !== candidate.skill),
    );
    if (row) {
      row.push(candidate);
    } else {
      const opened: [Item] = [candidate];
      rows.push(opened);
      neighbours.push(opened);
    }
  }
  return rows;
}

const isNear = (a: number | null, b: number | null) => a !== null && b !== null && Math.abs(a - b) <= WINDOW_LINES;
