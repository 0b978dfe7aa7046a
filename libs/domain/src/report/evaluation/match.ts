import type { Label, Place } from './case';

/** As in AACR-Bench. */
const TOLERANCE_LINES = 1;

function isAt(finding: Place, place: Place): boolean {
  if (finding.file !== place.file) return false;
  if (place.line === null) return true;
  if (finding.line === null || finding.side !== place.side) return false;
  const gap = Math.max(finding.line - (place.endLine ?? place.line), place.line - (finding.endLine ?? finding.line));
  return gap <= TOLERANCE_LINES;
}

export const isLocatedAt = (finding: Place, { places }: Label): boolean => places.some((place) => isAt(finding, place));

/**
 * Gives as many findings as possible a label of their own, so that no score depends on the order of either list.
 * A finding may take a label from an earlier one, if that can move to another.
 */
export function pairUp<Found, Wanted>(
  findings: readonly Found[],
  labels: readonly Wanted[],
  fits: (finding: Found, label: Wanted) => boolean,
): Map<Wanted, Found> {
  const holders = new Map<Wanted, Found>();
  const seat = (finding: Found, tried: Set<Wanted>): boolean =>
    labels.some((label) => {
      if (tried.has(label) || !fits(finding, label)) return false;
      tried.add(label);
      const holder = holders.get(label);
      if (holder !== undefined && !seat(holder, tried)) return false;
      holders.set(label, finding);
      return true;
    });
  for (const finding of findings) seat(finding, new Set());
  return holders;
}
