import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { Change, Side } from '../../model/change';
import { readShownPath, showPath } from '../../model/text';
import type { Parsed, ToolReply } from '../../ports/harness';
import type { Repository } from '../../ports/repository';

/** All that the agent can reach. */
export interface Sandbox {
  readonly repository: Repository;
  readonly change: Change;
  /** The most characters in one reply. */
  readonly replyLength: number;
  readonly signal: AbortSignal;
}

/** One read-only thing that a model can do. */
export interface Tool<Schema extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly description: string;
  /** Describes the arguments to the model, and checks them. */
  readonly schema: Schema;
  run(args: z.output<Schema>, sandbox: Sandbox): ToolReply | Promise<ToolReply>;
}

export const defineTool = <Schema extends z.ZodType>(tool: Tool<Schema>): Tool => tool;

export const reply = (text: string): ToolReply => ({ text, isError: false });
export const refusal = (text: string): ToolReply => ({ text, isError: true });
export const withheld = (path: string): ToolReply =>
  refusal(`${showPath(path)} may hold credentials, so it is withheld from the review.`);

/** A path as a model writes it, with quotes, `./` or a stray slash, as the repository spells it. The root is empty. */
export const normalizePath = (written: string): string =>
  readShownPath(written)
    .split('/')
    .filter((segment) => segment !== '' && segment !== '.')
    .join('/');

/** A file's own name wins over a reading of it, since a name may really begin and end with a quote. */
export async function resolvePath(written: string, repository: Repository, sides: readonly Side[]): Promise<string> {
  const normalized = normalizePath(written);
  if (normalized === written) return written;
  const found = await Promise.all(sides.map((side) => repository[side].read(written)));
  return found.some(Boolean) ? written : normalized;
}

export const isWithin = (folder: string, path: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);

const MAX_PROBLEMS = 10;

export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const described = z.toJSONSchema(schema, {
    io: 'input',
    // The bounds of a safe integer would be sent with every request, and tell a model nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return Object.fromEntries(Object.entries(described).filter(([key]) => key !== '$schema'));
}

export function parseArguments<Schema extends z.ZodType>(schema: Schema, args: unknown): Parsed<z.output<Schema>> {
  const parsed = schema.safeParse(withoutNulls(args));
  if (parsed.success) return { ok: true, answer: parsed.data };
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `${toDotPath(path) || 'arguments'}: ${message}`);
  return { ok: false, problem: `${problems.join('; ')}.` };
}

/** Many models send `null` for an optional field that they mean to leave out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([key, field]) => [key, withoutNulls(field)]));
}

const subjects = z.object({ pattern: z.string().catch(''), path: z.string().catch('') });

/** As in `read_file on src/store.ts`. */
export function describeCall(name: string, args: unknown): string {
  const { pattern, path } = subjects.safeParse(args).data ?? {};
  if (pattern) return `${name} for ${showPath(pattern)}`;
  return path ? `${name} on ${showPath(path)}` : name;
}
