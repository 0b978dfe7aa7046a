import type { Change } from '../change/change';
import { dismissalOf, type Dismissal } from '../history/history';
import { blocks, stands, type Candidate } from './candidate';
import { byRank, type DismissedFinding, type Finding, type SuppressedFinding } from './finding';
import { identify } from './identity';
import { positionOf } from './position';

const WINDOW_LINES = 3;

export interface Aggregated {
  readonly findings: Finding[];
  readonly suppressed: SuppressedFinding[];
  readonly dismissed: DismissedFinding[];
}

export interface Aggregation {
  readonly change: Change;
  readonly dismissals: readonly Dismissal[];
  /** How far down the ranking a skill's suggestions are still shown. */
  readonly capFor: (skill: string) => number;
}

/** Gives every finding its identity, sets the dismissed ones aside, merges the rest into rows, and caps suggestions. */
export function aggregate(
  candidates: readonly Candidate[],
  { change, dismissals, capFor }: Aggregation,
): (skill: string) => Aggregated {
  const ranked = candidates.toSorted(
    (a, b) => Number(stands(b)) - Number(stands(a)) || byRank(a.finding, b.finding) || byProof(a, b),
  );
  const identified = identify(ranked).map((candidate) => ({
    ...candidate,
    dismissal: dismissalOf({ ...candidate.finding, fingerprint: candidate.fingerprint }, dismissals),
  }));
  const rows = mergeIntoRows(identified.filter((candidate) => stands(candidate) && !candidate.dismissal));
  const leadOf = new Map(rows.flatMap(([lead, ...others]) => others.map((other) => [other, lead] as const)));
  const overCap = new Set(
    rows
      .filter(([lead]) => !blocks(lead))
      .filter((row, rank) => row.every(({ skill }) => rank >= capFor(skill)))
      .flat(),
  );

  return (skill) => {
    const { findings, suppressed, dismissed }: Aggregated = { findings: [], suppressed: [], dismissed: [] };
    for (const candidate of identified.filter((each) => each.skill === skill)) {
      const { id, fingerprint, suppression, dismissal } = candidate;
      const finding = {
        ...candidate.finding,
        id,
        fingerprint,
        duplicateOf: leadOf.get(candidate)?.fingerprint ?? null,
      };
      const reason = overCap.has(candidate) ? 'max_comments' : suppression?.reason;
      if (reason) suppressed.push({ ...finding, reason, detail: suppression?.detail ?? '' });
      else if (dismissal) dismissed.push({ ...finding, by: dismissal.by, reason: dismissal.reason });
      else findings.push({ ...finding, position: positionOf(finding, change.fileAt(finding.file)) });
    }
    return { findings, suppressed, dismissed };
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
