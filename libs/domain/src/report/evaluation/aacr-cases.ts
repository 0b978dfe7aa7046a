import * as z from 'zod';
import { readYaml } from '../../model/config/read-yaml';
import { messageOf, ReviewError } from '../../model/errors';
import { showPath } from '../../model/text';
import type { EvalCase, Label } from './case';

/** No name starts with two dots or is only one, since it also names a folder of clones. */
const PULL_REQUEST = /^(https?:\/\/[^/@\s]+)\/((?!\.[./])[\w.-]+\/(?!\.[./])[\w.-]+)\/pull\/(\d+)(?:\/|$)/;

function entrySchema() {
  const commit = z.string().regex(/^[0-9a-f]{40}$/, "expected a commit's full id");
  const line = z.int().nonnegative().nullish();
  const comment = z.object({
    path: z.string().trim().min(1),
    note: z.string().trim(),
    side: z.enum(['left', 'right']).nullish(),
    from_line: line,
    to_line: line,
  });
  return z.object({
    githubPrUrl: z.string().regex(PULL_REQUEST, 'expected an address such as https://github.com/acme/shop/pull/7'),
    source_commit: commit,
    target_commit: commit,
    comments: z.array(comment),
  });
}

type Entry = z.output<ReturnType<typeof entrySchema>>;

/** The cases in one of AACR-Bench's data files. A mistake names `file`, the line and the case. */
export function readAacrCases(file: string, text: string): EvalCase[] {
  const name = showPath(file);
  const schema = entrySchema();
  return entriesIn(name, text).map((entry, index) => {
    const parsed = schema.safeParse(entry);
    if (parsed.success) return caseOf(parsed.data);
    const url = schema.pick({ githubPrUrl: true }).safeParse(entry).data?.githubPrUrl;
    const source = {
      name: `${name}, case ${url ? addressOf(url).name : index + 1}`,
      text,
      errorCode: 'usage',
    } as const;
    // JSON is YAML, whose slower reader knows the lines. It stops at this entry, since all before it are right.
    return readYaml(source, z.array(schema).pipe(z.never()));
  });
}

function entriesIn(name: string, text: string): unknown[] {
  const notCases = (problem: string) =>
    new ReviewError('usage', `${name} ${problem}; give AACR-Bench's positive_samples.json, or cases in YAML`);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw notCases(`is not JSON (${messageOf(error)})`);
  }
  const list = z.array(z.looseObject({})).safeParse(data);
  if (!list.success) throw notCases('is not a list of cases');
  return list.data;
}

function addressOf(url: string) {
  const [, origin = '', repo = '', number = ''] = PULL_REQUEST.exec(url) ?? [];
  return { name: `${repo}#${number}`, repo, cloneUrl: `${origin}/${repo}.git` };
}

function caseOf({ githubPrUrl, source_commit: baseId, target_commit: headId, comments }: Entry): EvalCase {
  const { name, ...repository } = addressOf(githubPrUrl);
  const change = { kind: 'commits', ...repository, baseId, headId } as const;
  return { name, description: '', change, labels: comments.map(labelOf) };
}

function labelOf({ path: file, note, side, from_line, to_line }: Entry['comments'][number]): Label {
  const [line = null, endLine = line] = [from_line, to_line].flatMap((end) => end || []).sort((a, b) => a - b);
  return { issue: note, places: [{ file, side: side === 'left' ? 'base' : 'head', line, endLine }] };
}
