import { digest } from '../text/digest';
import type { Candidate } from './candidate';

const FINGERPRINT_LENGTH = 12;
const ID_LENGTH = 6;

export interface Identity {
  readonly id: string;
  readonly fingerprint: string;
}

/** No two get the same identity. Of findings about the same code, the first keeps the one that the code gives. */
export function identify<Item extends Candidate>(candidates: readonly Item[]): (Item & Identity)[] {
  const namesakes = new Map<string, number>();
  const fingerprinted = candidates.map((candidate) => {
    const code = digest(candidate.finding.file, candidate.finding.category, candidate.anchor);
    const earlier = namesakes.get(code) ?? 0;
    namesakes.set(code, earlier + 1);
    return { ...candidate, fingerprint: (earlier === 0 ? code : digest(code, earlier)).slice(0, FINGERPRINT_LENGTH) };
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
