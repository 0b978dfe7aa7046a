import { parseProfile, profileDocument, withPlainLayout, type Profile } from '@pragent/domain';
import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  visit,
  type Document,
  type Node,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { isFields, mergeProfiles, nameOf, readWritten, withWritten, type Fields, type Written } from './refresh/facts';

const NEW_FILE = `# What pragent knows about this repository. Edit it freely: pragent init --refresh keeps your changes.
# A change to one of risk_paths, or to a module whose role starts with security-critical or money-path, gets a full review.

version: 1
`;

export interface Found {
  readonly profile: Profile;
  /** Of the sources that have run this time. */
  readonly written: Written;
}

interface Stamp {
  readonly generated_at: string;
  readonly generator: string;
}

/** Of values that are `compact`. The order of keys does not count. */
function isEqual(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, n) => isEqual(item, b[n]));
  return isFields(a) && isFields(b)
    ? Object.keys({ ...a, ...b }).every((key) => isEqual(a[key], b[key]))
    : Object.is(a, b);
}

/** Printing a document again would even out its spacing, so a new date alone is put into the text. */
function redated(text: string, date: string): string | undefined {
  const node = parseDocument(text).get('generated_at', true);
  return isScalar(node) && node.range ? text.slice(0, node.range[0]) + date + text.slice(node.range[1]) : undefined;
}

function rewritten(text: string, before: Profile, after: Profile): string {
  const document = profileDocument(text);
  editYaml(document, before, after);
  return document.toString({ lineWidth: 0 });
}

/** The text of a new profile, or of `existing` with what has changed. */
export function profileText(found: Found, stamp: Stamp, existing = NEW_FILE): string {
  const text = withPlainLayout(existing);
  const [current, earlier] = [parseProfile(text), readWritten(text)];
  const merged = { ...stamp, ...mergeProfiles(current, found.profile, earlier, [...found.written.keys()]), ...stamp };

  const isSame = isEqual(compact(merged), compact({ ...current, generated_at: stamp.generated_at }));
  const body = (isSame ? redated(text, stamp.generated_at) : undefined) ?? rewritten(text, current, merged);
  const result = withWritten(body, new Map([...earlier, ...found.written]));
  return existing.includes('\r\n') ? result.replaceAll('\n', '\r\n') : result;
}

/** Without empty lists and sections, which the file leaves out. */
export function compact(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(compact) : undefined;
  if (!isFields(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, compact(inner)] as const);
  const filled = entries.filter(([, inner]) => inner !== undefined);
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}

const ONE_LINE_LISTS = ['roots', 'owners', 'linters', 'sast', 'ci'];

/** A language or a module takes one line, so that a refresh reads well as a diff. */
function nodeFor(document: Document, key: string, value: unknown): Node {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  visit(node, {
    Collection(index, collection, parents) {
      const parent = parents.at(-1);
      const name = parent && 'key' in parent ? String(parent.key) : key;
      collection.flow = isSeq(collection) ? ONE_LINE_LISTS.includes(name) : typeof index === 'number';
    },
  });
  return node;
}

/** Someone wrote a comment on it, or refers to it, so it stays even when the scan no longer finds it. */
function isAnnotated(...nodes: readonly unknown[]): boolean {
  let found = false;
  for (const node of nodes.filter(isNode)) {
    visit(node, {
      Node: (_, { comment, commentBefore, anchor }) => void (found ||= Boolean(comment ?? commentBefore ?? anchor)),
    });
  }
  return found;
}

function editList(document: Document, list: YAMLSeq, before: readonly unknown[], after: readonly unknown[]): void {
  const afterByName = new Map(after.map((item) => [nameOf(item), item]));
  const names = before.map(nameOf);
  const kept = list.items.flatMap((node, index) => {
    const [was, name = ''] = [before[index], names[index]];
    if (!afterByName.has(name)) return isAnnotated(node) ? [node] : [];
    // Of two items with one name, which only a person can have written, neither is touched.
    const isUnique = names.indexOf(name) === names.lastIndexOf(name);
    return [isUnique ? edited(document, node, '', was, afterByName.get(name)) : node];
  });
  const added = after.filter((item) => !names.includes(nameOf(item)));
  list.items = [...kept, ...added.map((item) => document.createNode(item, { flow: true }))];
}

function editFields(document: Document, map: YAMLMap, before: Fields, after: Fields): void {
  for (const key of Object.keys({ ...before, ...after })) {
    if (isEqual(before[key], after[key])) continue;
    const pair = map.items.find((each) => String(each.key) === key);
    if (!pair) {
      if (after[key] !== undefined) map.add(document.createPair(key, nodeFor(document, key, after[key])));
    } else if (after[key] === undefined && !isAnnotated(pair.key, pair.value)) {
      map.items = map.items.filter((each) => each !== pair);
    } else {
      pair.value = edited(document, pair.value, key, before[key], after[key]);
    }
  }
}

function edited(document: Document, node: unknown, key: string, before: unknown, after: unknown): unknown {
  if (isEqual(before, after)) return node;
  if (isMap(node) && isFields(before ?? {}) && isFields(after ?? {})) {
    editFields(document, node, (before ?? {}) as Fields, (after ?? {}) as Fields);
    return node;
  }
  if (isSeq(node) && Array.isArray(before ?? []) && Array.isArray(after ?? [])) {
    editList(document, node, (before ?? []) as unknown[], (after ?? []) as unknown[]);
    return node;
  }
  if (after === undefined) return node;
  if (isScalar(node) && typeof node.value === typeof after && typeof after !== 'object') {
    return Object.assign(node, { value: after });
  }
  const { comment, commentBefore, anchor } = isNode(node) ? node : ({} as Partial<Node>);
  return Object.assign(nodeFor(document, key, after), { comment, commentBefore, anchor });
}

/** Makes a document that reads as `before` read as `after`, and touches no node whose value stays. */
function editYaml(document: Document, before: unknown, after: unknown): void {
  document.contents = edited(document, document.contents, '', compact(before), compact(after)) as Node;
}
