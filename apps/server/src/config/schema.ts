import { APP_NAMES, descriptorOf, FORGE_TYPES, FORGES_WITH_APPS, webAddress } from '@pragent/adapters/server';
import { aDuration, globProblem, group, listOf, without, yesOrNo } from '@pragent/domain';
import * as z from 'zod';

const variable = z
  .string({ error: 'expected the name of an environment variable' })
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not its value');

const duration = z.coerce.string().transform((text, context) => {
  const milliseconds = aDuration.parse(text);
  if (milliseconds !== undefined) return Math.ceil(milliseconds);
  context.addIssue({ code: 'custom', message: `expected ${aDuration.expected}, above 0` });
  return z.NEVER;
});

const durationOrOff = z.preprocess((value) => (value === 'off' || value === false ? null : value), duration.nullable());

const address = z.string().transform((text, context) => {
  const url = webAddress(text);
  if (url === undefined)
    context.addIssue({ code: 'custom', message: 'expected an address such as https://git.example.com' });
  return url ?? z.NEVER;
});

// A file pattern without a slash matches at any depth, which here would let in every owner.
function reposProblem(patterns: readonly string[]): string | undefined {
  if (patterns.length === 0) return 'expected a list such as ["acme/**"]';
  const unusable = patterns.find((pattern) => /^!|:|\.git$/.test(pattern) || globProblem(pattern) !== undefined);
  if (unusable !== undefined)
    return `${JSON.stringify(unusable)} matches no repository; write names such as "acme/shop" or "acme/**", with no "!", address or .git`;
  const bare = patterns.find((pattern) => pattern !== '**' && !pattern.includes('/'));
  return bare && `the pattern ${JSON.stringify(bare)} names no owner; write it as "acme/shop" or "acme/**"`;
}

const forge = z
  .strictObject({
    id: z.string().regex(/^[\w-]{1,40}$/, 'expected up to 40 letters, digits, "-" or "_"'),
    type: z.enum(FORGE_TYPES),
    url: address,
    api_url: address.optional(),
    token_env: variable.optional(),
    app: z.strictObject({ id: z.union([z.string(), z.int()]).transform(String), private_key_env: variable }).optional(),
    webhook_secret_env: variable,
    repos: listOf(z.string().trim()).superRefine(without(reposProblem)),
    publish: yesOrNo.default(true),
  })
  .refine(({ app, type }) => !app || descriptorOf(type).app, {
    path: ['app'],
    error: `only ${FORGES_WITH_APPS} has apps; use token_env`,
  })
  .refine(({ app, token_env }) => (app === undefined) !== (token_env === undefined), {
    path: ['token_env'],
    error: `give either token_env or, for a ${APP_NAMES}, app`,
  });

export const A_REDIS_URL = 'an address such as redis://127.0.0.1:6379, with any password percent-encoded';

export function isRedisUrl(text: string): boolean {
  try {
    const { protocol, username, password, pathname } = new URL(text);
    decodeURIComponent(username + password);
    return /^rediss?:$/.test(protocol) && /^(\/\d*)?$/.test(pathname);
  } catch {
    return false;
  }
}

export const configSchema = z
  .strictObject({
    version: z.literal(1, 'this pragent reads version 1; upgrade it, or write version: 1').default(1),
    redis_url: z.string().refine(isRedisUrl, `expected ${A_REDIS_URL}`).optional(),
    redis_url_env: variable.optional(),
    data_dir: z.string().min(1).default('pragent-data'),
    api_token_env: variable.default('PRAGENT_SERVER_TOKEN'),
    org_policy: z.string().min(1).optional(),
    concurrency: z.int().min(1).default(8),
    budgets: group({ org_monthly_usd: z.number().min(0).optional(), repo_daily_usd: z.number().min(0).optional() }),
    retention_days: z.int().min(1).max(3650).default(30),
    cache_gb: z.number().positive().default(10),
    debounce: durationOrOff.prefault('3s'),
    attempts: z.int().min(1).max(10).default(4),
    backoff: duration.prefault('30s'),
    takeover_after: duration.refine((ms) => ms >= 1000, 'expected at least 1s').prefault('30s'),
    drain_timeout: duration.prefault('25s'),
    sweep_every: durationOrOff.prefault('10m'),
    forges: z
      .array(forge, 'expected a list of forges')
      .min(1, 'expected at least one forge')
      .superRefine((forges, context) => {
        const index = forges.findIndex(({ id }, at) => forges.findIndex((other) => other.id === id) < at);
        if (index >= 0) context.addIssue({ code: 'custom', path: [index, 'id'], message: 'another forge has this id' });
      }),
  })
  .refine(({ redis_url, redis_url_env }) => redis_url === undefined || redis_url_env === undefined, {
    path: ['redis_url_env'],
    error: 'give either redis_url or redis_url_env',
  });

/** Durations are in milliseconds, and `null` when off. */
export type ConfigFile = z.output<typeof configSchema>;
