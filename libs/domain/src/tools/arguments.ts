import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { Parsed } from '../ports/harness';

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
