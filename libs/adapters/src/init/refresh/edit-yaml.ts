import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, isSeq, visit, type Document, type Node, type YAMLMap, type YAMLSeq } from 'yaml';
import { isFields, nameOf, type Fields } from './facts';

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
    if (isDeepStrictEqual(before[key], after[key])) continue;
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
  if (isDeepStrictEqual(before, after)) return node;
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
export function editYaml(document: Document, before: unknown, after: unknown): void {
  document.contents = edited(document, document.contents, '', compact(before), compact(after)) as Node;
}
