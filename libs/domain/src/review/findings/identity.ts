import { stands, type Candidate } from '../../model/candidate';
import { hasNewName, type Change } from '../../model/change';
import type { Finding } from '../../model/finding';
import type { EarlierHit } from '../../model/history';
import { RULES_SKILL } from '../../model/skill';
import { digest } from '../../model/text';

const FINGERPRINT_LENGTH = 12;
const ID_LENGTH = 6;
/** Release 0.1.0 hashed a finding's category too. With this one in its place, most of its fingerprints stay the same. */
const ANY_CATEGORY = 'correctness';

export type Identity = Pick<Finding, 'id' | 'fingerprint' | 'formerFingerprint' | 'firstFile'>;

export interface KnownIdentities {
  readonly change: Pick<Change, 'fileAt'>;
  /** Of earlier findings whose code is still there. Only a finding that repeats one may have its fingerprint. */
  readonly reserved?: readonly string[];
  readonly dismissed?: readonly string[];
  readonly hits?: readonly EarlierHit[];
}

const codeOf = (...parts: string[]) => digest(...parts).slice(0, FINGERPRINT_LENGTH);

/**
 * No two get the same identity. An earlier finding keeps its own. Of the others about the same code, one gets that of the
 * code and the file's name at the base, and the rest are told apart by category and then by rank.
 */
export function identify<Item extends Candidate>(ranked: readonly Item[], past: KnownIdentities): (Item & Identity)[] {
  const { change, reserved = [], dismissed = [], hits = [] } = past;
  const taken = new Set([...reserved, ...ranked.map(({ fingerprint }) => fingerprint)]);
  const known = new Set([...dismissed, ...hits.map(({ fingerprint }) => fingerprint)]);
  const inherited = new Set<string>();

  function identityOf({ skill, finding: { file, category }, anchor, fingerprint }: Candidate): Omit<Identity, 'id'> {
    function unused(name: string): string {
      let code = codeOf(name, category, anchor);
      while (taken.has(code)) code = codeOf(code);
      return code;
    }
    const origin = change.fileAt(file)?.base?.path ?? file;
    const [plain, own, former] = [codeOf(origin, ANY_CATEGORY, anchor), unused(origin), unused(file)];
    if (fingerprint !== undefined && !inherited.has(fingerprint)) {
      inherited.add(fingerprint);
      if (fingerprint !== plain || codeOf(file, category, anchor) === plain) return { fingerprint };
      taken.add(former);
      return { fingerprint, formerFingerprint: former };
    }

    // A check always names the same category, and finds its hits anew, so only their code can tell them again.
    const isHit = skill === RULES_SKILL.name;
    const name = [file, ...(isHit ? earlierNames(file, past) : [])].find((each) => known.has(unused(each)));
    const fresh = isHit || taken.has(plain) ? own : plain;
    const given = name === undefined ? fresh : unused(name);
    taken.add(given).add(own).add(former);
    return {
      fingerprint: given,
      ...(given !== former && { formerFingerprint: former }),
      ...(name !== undefined && name !== file && { firstFile: name }),
    };
  }

  // Ranks change from one review to the next, and must not make two findings swap.
  const placeOf = (each: Candidate) =>
    `${Number(!stands(each))} ${each.finding.category === ANY_CATEGORY ? '' : each.finding.category}`;
  const inTurn = ranked.toSorted((a, b) => Number(placeOf(a) > placeOf(b)) - Number(placeOf(a) < placeOf(b)));
  const identities = inTurn.map((candidate) => ({ candidate, ...identityOf(candidate) }));
  const idOf = shortIds(identities.map(({ fingerprint }) => fingerprint));
  const ranks = new Map(ranked.map((candidate, rank) => [candidate, rank]));
  return identities
    .sort((a, b) => (ranks.get(a.candidate) ?? 0) - (ranks.get(b.candidate) ?? 0))
    .map(({ candidate, ...identity }) => ({ ...candidate, ...identity, id: idOf(identity.fingerprint) }));
}

/** The names under which a hit in this file may have got its fingerprint. */
function earlierNames(path: string, { change, hits = [] }: KnownIdentities): string[] {
  const file = change.fileAt(path);
  const mayBeRenamed = (name: string) => file && hasNewName(file) && change.fileAt(name)?.head?.path !== name;
  const related = hits.filter((hit) => hit.file === path || mayBeRenamed(hit.file));
  return [...new Set(related.map((hit) => hit.firstFile ?? hit.file))];
}

/** Gives each fingerprint's shortest prefix, of six characters or more, that no other has. */
export function shortIds(fingerprints: readonly string[]): (fingerprint: string) => string {
  const prefixesOf = (fingerprint: string) =>
    Array.from({ length: FINGERPRINT_LENGTH - ID_LENGTH }, (_, extra) => fingerprint.slice(0, ID_LENGTH + extra));
  const uses = new Map<string, number>();
  for (const prefix of fingerprints.flatMap(prefixesOf)) uses.set(prefix, (uses.get(prefix) ?? 0) + 1);
  return (fingerprint) => prefixesOf(fingerprint).find((prefix) => uses.get(prefix) === 1) ?? fingerprint;
}
