import { firstSet, readVariable, ReviewError, type Environment, type Variable } from '@pragent/domain';
import {
  CHOOSING_KEYS,
  defaultModels,
  KEYLESS_PROVIDERS,
  makerOf,
  PROTOCOL_OF_PACKAGE,
  PROTOCOLS,
  PROVIDER_ALIASES,
  USUAL_KEYS,
  type Protocol,
} from './providers';

export interface ModelConnection {
  readonly provider: string;
  /** The one that the flag or a variable names. */
  readonly model?: string;
  readonly apiKey?: string;
  readonly baseUrl?: string;
  /** Without it, the provider's own protocol. */
  readonly api?: Protocol;
}

const UNNAMED_PROVIDER = 'openai-compatible';

const usageError = (message: string) => new ReviewError('usage', message);

/** `undefined` when no model is configured at all. Half a configuration is a usage error. */
export function readModelConnection(env: Environment, flags: { readonly model?: string }): ModelConnection | undefined {
  const model = firstSet({ '--model': flags.model }, '--model') ?? readVariable(env, 'MODEL', 'OPENCODE_MODEL');
  const givenKey = readVariable(env, 'API_KEY', 'OPENCODE_API_KEY');
  const endpoint = readVariable(env, 'BASE_URL', 'OPENCODE_BASE_URL');
  const protocol = readVariable(env, 'API', 'OPENCODE_NPM');

  const named = readVariable(env, 'PROVIDER', 'OPENCODE_PROVIDER')?.value.toLowerCase();
  const provider =
    PROVIDER_ALIASES.get(named) ??
    named ??
    (endpoint && UNNAMED_PROVIDER) ??
    (givenKey ? undefined : providerWithKey(env, model?.value));
  if (provider === undefined) {
    const stray = model ?? givenKey ?? protocol;
    if (!stray) return undefined;
    const problem = stray.name.startsWith('OPENCODE_')
      ? `OPENCODE_PROVIDER is not set, and ${stray.name} is set without OPENCODE_PROVIDER: set it.`
      : `${stray.name} is set without a provider: set PRAGENT_PROVIDER or PRAGENT_BASE_URL.`;
    throw usageError(problem);
  }

  const usualKey = USUAL_KEYS.get(provider);
  const key = givenKey ?? (usualKey === undefined ? undefined : firstSet(env, usualKey));
  if (!key && !endpoint && !KEYLESS_PROVIDERS.includes(provider)) {
    const other = usualKey ?? 'PRAGENT_BASE_URL for an endpoint that needs none';
    throw usageError(`Provider ${JSON.stringify(provider)} has no key: set PRAGENT_API_KEY, or ${other}.`);
  }

  const api = protocol ? protocolNamedBy(protocol) : endpoint && protocolAt(endpoint, provider);
  const access = { apiKey: key && checkedKey(key), baseUrl: endpoint && checkedUrl(endpoint), api };
  return { provider, model: model?.value, ...access };
}

/** Among several keys, that of the model's maker comes first. */
function providerWithKey(env: Environment, model = ''): string | undefined {
  const candidates = [...CHOOSING_KEYS].filter(([, name]) => firstSet(env, name)).map(([provider]) => provider);
  return candidates.find((provider) => provider === makerOf(model)) ?? candidates[0];
}

/** Whether a key is set whose provider needs no model to be named. */
export const hasSufficientKey = (env: Environment): boolean => 'lite' in defaultModels(providerWithKey(env));

const protocolAt = (endpoint: Variable, provider: string): Protocol =>
  provider === 'anthropic' && endpoint.name !== 'OPENCODE_BASE_URL' ? 'anthropic-messages' : 'openai-completions';

function protocolNamedBy({ name, value }: Variable): Protocol {
  const protocol = name === 'OPENCODE_NPM' ? PROTOCOL_OF_PACKAGE.get(value) : PROTOCOLS.find((api) => api === value);
  if (protocol) return protocol;
  throw usageError(`${name} names no known protocol: set PRAGENT_API to one of ${PROTOCOLS.join(', ')}.`);
}

function checkedKey({ name, value }: Variable): string {
  // With such a token pi would pose as another product.
  if (value.includes('sk-ant-oat')) {
    throw usageError(`${name} holds a Claude subscription token: use an API key from the Anthropic console.`);
  }
  if (/[^\x20-\x7e]/.test(value)) {
    throw usageError(`${name} holds a line break or another character that no header can carry: copy the key again.`);
  }
  return value;
}

/** The messages leave the value out, as it may hold a password. */
function checkedUrl({ name, value }: Variable): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw usageError(`${name} is not an http or https URL: write it like https://llm.example.com/v1.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw usageError(`${name} has a login, query or fragment: remove it, and put a key in PRAGENT_API_KEY.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

const SECRET_NAMES = [
  'PRAGENT_API_KEY',
  'PERGENT_API_KEY',
  'OPENCODE_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_OAUTH_TOKEN',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  ...USUAL_KEYS.values(),
];

/** Every model credential in `env`, in use or not, for redaction. */
export const modelSecrets = (env: Environment): string[] => [
  ...new Set(SECRET_NAMES.flatMap((name) => firstSet(env, name)?.value ?? [])),
];
