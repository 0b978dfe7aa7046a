import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { parseJson } from '../../model/errors';
import { memoize } from '../../model/memoize';
import { isDecimal } from '../../model/text';
import type { Parsed } from '../../ports/harness';

const MAX_PROBLEMS = 10;

const KEPT_SCHEMAS = 100;

export const jsonSchemaOf = memoize((schema: z.ZodType): Readonly<Record<string, unknown>> => {
  const described = z.toJSONSchema(schema, {
    io: 'input',
    // The bounds of a safe integer would be sent with every request, and tell a model nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return Object.fromEntries(Object.entries(described).filter(([key]) => key !== '$schema'));
}, KEPT_SCHEMAS);

export function parseArguments<Schema extends z.ZodType>(schema: Schema, args: unknown): Parsed<z.output<Schema>> {
  const parsed = schema.safeParse(inShapeOf(schema, args));
  if (parsed.success) return { ok: true, answer: parsed.data };
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `${toDotPath(path) || 'arguments'}: ${message}`);
  return { ok: false, problem: `${problems.join('; ')}.` };
}

export type JsonFields = Readonly<Record<string, unknown>>;

export const isJsonObject = (value: unknown): value is JsonFields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Models write a list or an object as a string of JSON, and some do so twice. */
export function unquoted(value: unknown): unknown {
  const inner = typeof value === 'string' ? parseJson(value) : undefined;
  return inner === undefined ? value : unquoted(inner);
}

/** With `endLine` and `End line` as `end_line`, and without the `null` that stands for a field left out. */
export function fieldsOf(object: JsonFields): JsonFields {
  const snakeCase = (key: string) => key.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, '_').toLowerCase();
  const given = Object.entries(object).filter(([, field]) => field !== null && field !== undefined);
  return Object.fromEntries([...given.map(([key, field]) => [snakeCase(key), field] as const), ...given]);
}

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

/** The value in the types that the schema asks for, where its meaning is plain. Anything else is left to be refused. */
export function inShapeOf(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return inShapeOf(schema.unwrap(), value);
  if (schema instanceof z.ZodObject) {
    const object = unquoted(value);
    if (!isJsonObject(object)) return value;
    const [fields, shape] = [fieldsOf(object), Object.entries<z.ZodType>(schema.shape)];
    return Object.fromEntries(
      shape.flatMap(([key, each]) => (key in fields ? [[key, inShapeOf(each, fields[key])]] : [])),
    );
  }
  if (schema instanceof z.ZodArray) {
    const list = unquoted(value);
    if (isJsonObject(list)) return [inShapeOf(schema.element, list)];
    return Array.isArray(list) ? list.map((item) => inShapeOf(schema.element, item)) : value;
  }
  if (schema instanceof z.ZodString) {
    const isLines = Array.isArray(value) && value.every((line) => typeof line === 'string');
    return isLines ? value.join('\n') : typeof value === 'number' ? String(value) : value;
  }
  if (typeof value !== 'string') return value;
  const word = value.trim().toLowerCase();
  if (schema instanceof z.ZodNumber) return isDecimal(word) ? Number(word) : value;
  if (schema instanceof z.ZodBoolean) return BOOLEANS.get(word) ?? value;
  return schema instanceof z.ZodEnum ? word : value;
}
