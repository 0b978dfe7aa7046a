import type * as z from 'zod';
import type { Change } from '../change/change';
import type { Side } from '../change/changed-file';
import type { ToolDefinition, ToolReply } from '../ports/harness';
import type { Repository } from '../ports/repository';
import type { ToolName } from '../skills/skill';
import { readShownPath, showPath } from '../text/visible';
import { jsonSchemaOf, parseArguments } from './arguments';

/** All that the agent can reach. */
export interface Sandbox {
  readonly repository: Repository;
  readonly change: Change;
  /** The most characters in one reply. */
  readonly replyLength: number;
  readonly signal: AbortSignal;
}

export interface Tool extends ToolDefinition {
  readonly name: ToolName;
  run(args: unknown, sandbox: Sandbox): Promise<ToolReply>;
}

export const reply = (text: string): ToolReply => ({ text, isError: false });
export const refusal = (text: string): ToolReply => ({ text, isError: true });
export const withheld = (path: string): ToolReply =>
  refusal(`${showPath(path)} may hold credentials, so it is withheld from the review.`);

export function defineTool<Schema extends z.ZodType>(
  name: ToolName,
  description: string,
  schema: Schema,
  run: (args: z.output<Schema>, sandbox: Sandbox) => ToolReply | Promise<ToolReply>,
): Tool {
  return {
    name,
    description,
    parameters: jsonSchemaOf(schema),
    async run(args, sandbox) {
      const parsed = parseArguments(schema, args);
      return parsed.ok ? run(parsed.answer, sandbox) : refusal(`Wrong arguments. ${parsed.problem}`);
    },
  };
}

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
