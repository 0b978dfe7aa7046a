import { createHash } from 'node:crypto';
import { folderOfModule } from '@pragent/domain';

/** A place in a profile: keys, and for a list's item its name. */
export type Place = readonly string[];

export type Fields = Readonly<Record<string, unknown>>;

/** `ci` is one name or several, and is edited as a whole. */
export const isList = (value: unknown, place: Place): value is readonly unknown[] =>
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
  createHash('sha256')
    .update(JSON.stringify([place, ...value]))
    .digest('base64url')
    .slice(0, 6);

export function factsIn(value: unknown, place: Place = []): string[] {
  if (value === undefined) return [];
  if (isList(value, place)) return value.flatMap((item) => factsInItem(item, [...place, nameOf(item)]));
  if (isFields(value)) return Object.entries(value).flatMap(([key, inner]) => factsIn(inner, [...place, key]));
  return [factOf(place), factOf(place, value)];
}

export const factsInItem = (item: unknown, place: Place): string[] => [
  factOf(place),
  ...(isFields(item) ? factsIn({ ...item, name: undefined, path: undefined }, place) : []),
];
