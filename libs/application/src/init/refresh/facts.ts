import { toBase64url } from '@exodus/bytes/base64.js';
import { hexToBytes } from '@noble/hashes/utils.js';
import { digest, folderOfModule, type Profile } from '@pragent/domain';

/** A place in a profile: keys, and for a list's item its name. */
type Place = readonly string[];

export type Fields = Readonly<Record<string, unknown>>;

/** `ci` is one name or several, and is edited as a whole. */
const isList = (value: unknown, place: Place): value is readonly unknown[] =>
  Array.isArray(value) && place.join('.') !== 'existing_tooling.ci';

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** What makes an item of a list the same item, whatever else about it changes. */
export function nameOf(item: unknown): string {
  if (!isFields(item)) return String(item);
  return typeof item.path === 'string' ? folderOfModule({ path: item.path }) : String(item.name).toLowerCase();
}

/** Stands for "there is something at this place" or, with a value, "and it is this". */
export const factOf = (place: Place, ...value: [unknown?]): string =>
  toBase64url(hexToBytes(digest(place, ...value))).slice(0, 6);

export function factsIn(value: unknown, place: Place = []): string[] {
  if (value === undefined) return [];
  if (isList(value, place)) return value.flatMap((item) => factsInItem(item, [...place, nameOf(item)]));
  if (isFields(value)) return Object.entries(value).flatMap(([key, inner]) => factsIn(inner, [...place, key]));
  return [factOf(place), factOf(place, value)];
}

const factsInItem = (item: unknown, place: Place): string[] => [
  factOf(place),
  ...(isFields(item) ? factsIn({ ...item, name: undefined, path: undefined }, place) : []),
];

/**
 * The facts that each source (the scan, an enricher, the model) gave when it last ran: the base of a three-way merge.
 * They are comments in the profile, so that the two cannot be committed apart.
 */
export type Written = ReadonlyMap<string, readonly string[]>;

const HEADING =
  '# Fingerprints of what pragent wrote, by which --refresh tells your edits apart. Leave them as they are.';
const LINE = /^[ \t]*# pragent-wrote (\S+):(.*)\n?/gm;

export const readWritten = (text: string): Written =>
  new Map([...text.matchAll(LINE)].map(([, source = '', facts = '']) => [source, facts.match(/\S+/g) ?? []]));

/** In the place of the earlier one, or else at the end. */
export function withWritten(text: string, written: Written): string {
  const lines = [...written]
    .map(([source, facts]) => `# pragent-wrote ${[`${source}:`, ...facts].join(' ')}\n`)
    .join('');
  const start = text.search(LINE);
  if (start < 0) return `${text.trimEnd()}\n\n${HEADING}\n${lines}`;
  return text.slice(0, start) + lines + text.slice(start).replace(LINE, '');
}

interface Base {
  /** All that any source gave last time. What is missing of it, a person has deleted. */
  readonly given: ReadonlySet<string>;
  /** The part of it whose sources have run again. Only that may be changed or taken back. */
  readonly renewed: ReadonlySet<string>;
}

function mergeList(current: readonly unknown[], found: readonly unknown[], place: Place, base: Base): unknown[] {
  const placeOf = (item: unknown) => [...place, nameOf(item)];
  const foundByName = new Map(found.map((item) => [nameOf(item), item]));
  const kept = current.flatMap((item) => {
    if (foundByName.has(nameOf(item))) {
      return [isFields(item) ? merge(item, foundByName.get(nameOf(item)), placeOf(item), base) : item];
    }
    const isUnedited = factsInItem(item, placeOf(item)).every((fact) => base.given.has(fact));
    return isUnedited && base.renewed.has(factOf(placeOf(item))) ? [] : [item];
  });
  const names = new Set(current.map(nameOf));
  return [...kept, ...found.filter((item) => !names.has(nameOf(item)) && !base.given.has(factOf(placeOf(item))))];
}

function merge(current: unknown, found: unknown, place: Place, base: Base): unknown {
  const either = current ?? found;
  if (isList(either, place)) {
    const asList = (value: unknown) => (isList(value, place) ? value : []);
    return mergeList(asList(current), asList(found), place, base);
  }
  if (isFields(either)) {
    const [ours, theirs] = [isFields(current) ? current : {}, isFields(found) ? found : {}];
    const keys = Object.keys({ ...ours, ...theirs });
    return Object.fromEntries(keys.map((key) => [key, merge(ours[key], theirs[key], [...place, key], base)]));
  }
  if (current === undefined) return base.given.has(factOf(place)) ? undefined : found;
  return base.renewed.has(factOf(place, current)) ? found : current;
}

/** What people added, changed or deleted stays so, as does the part of a source that has not run. The rest is `found`'s. */
export function mergeProfiles(current: Profile, found: Profile, earlier: Written, sources: readonly string[]): Profile {
  const base = {
    given: new Set([...earlier.values()].flat()),
    renewed: new Set(sources.flatMap((source) => earlier.get(source) ?? [])),
  };
  return merge(current, found, [], base) as Profile;
}
