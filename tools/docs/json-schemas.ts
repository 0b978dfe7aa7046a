import { orgPolicySchema, policySchema, resultSchema } from '@pragent/domain';
import * as z from 'zod';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

const anyCase = (word: string) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const SCALARS = ['string', 'number', 'boolean', 'null'];
const YES_OR_NO = ['true', 'yes', 'y', 'on', 'enabled', '1', 'false', 'no', 'n', 'off', 'disabled', '0'];

/** zod describes a value as it is after our preprocessing, but an editor sees it as it was typed. */
function acceptAsTyped({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
  if (zodSchema instanceof z.ZodString && zodSchema.def.coerce) Object.assign(jsonSchema, { type: SCALARS });
  if (zodSchema instanceof z.ZodCodec) jsonSchema.pattern = `^(${YES_OR_NO.map(anyCase).join('|')})$`;
}

/** Every list may be one value or empty, and every section may be empty. */
function loosen(schema: JsonSchema): JsonSchema {
  const { type, items, properties, ...rest } = schema;
  if (type === 'array') return { ...rest, anyOf: [{ type, items }, items as JsonSchema, { type: 'null' }] };
  if (!properties) return schema;
  const members = Object.entries(properties).map(([key, member]) => [key, loosen(member as JsonSchema)]);
  return { ...rest, type: ['object', 'null'], properties: Object.fromEntries(members) } as JsonSchema;
}

const configSchema = (title: string, schema: z.ZodType): JsonSchema => ({
  title,
  ...loosen(z.toJSONSchema(schema, { io: 'input', target: 'draft-7', override: acceptAsTyped })),
});

/** By file name. Draft 7 is the one that every editor and validator reads. */
export const jsonSchemas = (): Record<string, JsonSchema> => ({
  // As input, an object allows unknown fields.
  'result.schema.json': {
    title: 'pragent result',
    ...z.toJSONSchema(resultSchema(), { io: 'input', target: 'draft-7' }),
  },
  'config.schema.json': configSchema('.pragent/config.yml', policySchema),
  'org-policy.schema.json': configSchema('pragent org policy', orgPolicySchema()),
});
