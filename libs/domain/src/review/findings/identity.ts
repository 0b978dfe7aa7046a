import type { Candidate } from '../../model/candidate';
import { digest } from '../../model/text';

const FINGERPRINT_LENGTH = 12;
const ID_LENGTH = 6;

export interface Identity {
  readonly id: string;
  readonly fingerprint: string;
}

/**
 * No two get the same identity. An earlier finding keeps its own; of the others about the same code, the first gets the
 * one that the code gives.
 */
export function identify<Item extends Candidate>(candidates: readonly Item[]): (Item & Identity)[] {
  const taken = new Set(candidates.map(({ fingerprint }) => fingerprint));
  function unused({ finding, anchor }: Candidate): string {
    let code = digest(finding.file, finding.category, anchor).slice(0, FINGERPRINT_LENGTH);
    while (taken.has(code)) code = digest(code).slice(0, FINGERPRINT_LENGTH);
    taken.add(code);
    return code;
  }
  const kept = new Set<string>();
  const fingerprinted = candidates.map((candidate) => {
    const { fingerprint } = candidate;
    const own = fingerprint === undefined || kept.has(fingerprint) ? unused(candidate) : fingerprint;
    kept.add(own);
    return { ...candidate, fingerprint: own };
  });
  const idOf = shortIds(fingerprinted.map(({ fingerprint }) => fingerprint));
  return fingerprinted.map((candidate) => ({ ...candidate, id: idOf(candidate.fingerprint) }));
}

/** Gives each fingerprint's shortest prefix, of six characters or more, that no other has. */
export function shortIds(fingerprints: readonly string[]): (fingerprint: string) => string {
  const prefixesOf = (fingerprint: string) =>
    Array.from({ length: FINGERPRINT_LENGTH - ID_LENGTH }, (_, extra) => fingerprint.slice(0, ID_LENGTH + extra));
  const uses = new Map<string, number>();
  for (const prefix of fingerprints.flatMap(prefixesOf)) uses.set(prefix, (uses.get(prefix) ?? 0) + 1);
  return (fingerprint) => prefixesOf(fingerprint).find((prefix) => uses.get(prefix) === 1) ?? fingerprint;
}
