import * as z from 'zod';
import { without } from './fields';
import { firstSet, type Environment } from './settings';

export const PROTOCOLS = [
  'openai-completions',
  'openai-responses',
  'anthropic-messages',
  'azure-openai-responses',
  'google-generative-ai',
  'google-vertex',
  'mistral-conversations',
  'bedrock-converse-stream',
] as const;

export type Protocol = (typeof PROTOCOLS)[number];

/** Whose sign-in stands in for a key. */
export const AUTH_METHODS = ['entra', 'aws', 'google', 'none'] as const;

export type AuthMethod = (typeof AUTH_METHODS)[number];

/** The message leaves the URL out, as it may hold a password. */
export function baseUrlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    return 'is not an http or https URL: write it like https://llm.example.com/v1';
  }
  const hasMore = url.username || url.password || url.search || url.hash;
  return hasMore ? 'has a login, query or fragment: remove it, and give a key as a variable of its own' : undefined;
}

export const fitsInHeader = (value: string): boolean => /^[\x20-\x7e]*$/.test(value);

const TRANSPORT_HEADER = /^(host|connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;

export const isHeaderName = (name: string): boolean =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(name) && !TRANSPORT_HEADER.test(name);

/** One whose entries are all commented out reads as `null`. */
const mapOf = <Value extends z.ZodType>(value: Value, keyProblem?: (key: string) => string | undefined) =>
  z
    .preprocess((given) => given ?? {}, z.record(z.string(), value))
    .superRefine((map, context) => {
      for (const key of Object.keys(map)) {
        const message = keyProblem?.(key);
        if (message) context.addIssue({ code: 'custom', message, path: [key] });
      }
    })
    .default({});

const headerProblem = (name: string) => (isHeaderName(name) ? undefined : 'is not a header that can be set');

function nameProblem(name: string): string | undefined {
  if (name === 'arn') return 'would be taken for the start of an ARN; choose another name';
  return /^[A-Za-z0-9][\w.-]*$/.test(name) ? undefined : 'expected a name of letters, digits, dots and dashes';
}

const text = z.string().trim().min(1);
const textOrNumber = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).pipe(z.coerce.string());
const variable = text.regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable, without $, and not its value');

/** Keys keep the file's spelling. The reference page is made from this. */
export const connectionSchema = z.strictObject({
  provider: text.optional().describe('As `PRAGENT_PROVIDER`. A gateway with a `base_url` needs none'),
  api: z.enum(PROTOCOLS).optional().describe('The protocol, where the provider and the model do not settle it'),
  base_url: text.superRefine(without(baseUrlProblem)).optional().describe("The endpoint, if not the provider's own"),
  api_key_env: variable
    .optional()
    .describe("The variable that holds the key. By default the provider's usual one, but none with a `base_url`"),
  auth: z
    .enum(AUTH_METHODS)
    .optional()
    .describe("Signs in to this cloud, in place of a key. By default the provider's"),
  auth_scope: text.optional().describe('The scope of the token, for a gateway with an audience of its own'),
  headers: mapOf(textOrNumber.refine(fitsInHeader, 'expected one line of ASCII'), headerProblem).describe(
    'Headers for every request, with their values',
  ),
  headers_env: mapOf(variable, headerProblem).describe('Secret headers, each with the variable that holds its value'),
  region: text
    .regex(/^[a-z0-9-]+$/, 'expected a region, such as eu-west-1')
    .optional()
    .describe('For Bedrock and Vertex AI'),
  project: textOrNumber.optional().describe('For Vertex AI'),
  deployments: mapOf(text).describe('For each deployment name, alias or ARN, the model that stands behind it'),
});

export type ConnectionSettings = z.output<typeof connectionSchema>;

function connectionProblem({ provider, base_url, api_key_env, auth }: ConnectionSettings): string | undefined {
  if (provider === undefined && base_url === undefined) return 'expected a provider or a base_url';
  return api_key_env && auth ? 'has both api_key_env and auth; remove one' : undefined;
}

export const connectionsSchema = mapOf(connectionSchema.superRefine(without(connectionProblem)), nameProblem);

export type Connections = Readonly<Record<string, ConnectionSettings>>;

/** Splits `NAME:model`. An id may have colons of its own, so only the name of a connection counts. */
export function splitModelName(name: string, connections: Connections): { connection?: string; id: string } {
  const [connection = '', ...rest] = name.split(':');
  return rest.length > 0 && Object.hasOwn(connections, connection) ? { connection, id: rest.join(':') } : { id: name };
}

const CREDENTIAL_HEADER = /auth|key|token|secret|password|cookie/i;

/** A server may repeat the token of `Bearer TOKEN` alone. */
export const secretsOfHeader = (value: string): string[] => [value, value.replace(/^\S+ +/, '')];

/** For redaction, whether the connection is in use or not. */
export function connectionSecrets(connections: Connections, env: Environment): string[] {
  return Object.values(connections).flatMap(({ api_key_env, headers, headers_env }) => {
    const variables = [api_key_env ?? [], Object.values(headers_env)].flat();
    const written = Object.entries(headers).flatMap(([name, value]) => (CREDENTIAL_HEADER.test(name) ? value : []));
    return [...variables.flatMap((name) => firstSet(env, name)?.value ?? []), ...written].flatMap(secretsOfHeader);
  });
}
