import type { Profile } from '@pragent/domain';
import { factOf, factsInItem, isFields, isList, nameOf, type Place } from './facts';
import type { Ledger } from './ledger';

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
export function mergeProfiles(current: Profile, found: Profile, earlier: Ledger, sources: readonly string[]): Profile {
  const base = {
    given: new Set([...earlier.values()].flat()),
    renewed: new Set(sources.flatMap((source) => earlier.get(source) ?? [])),
  };
  return merge(current, found, [], base) as Profile;
}
