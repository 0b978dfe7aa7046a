import {
  AUTH_METHODS,
  baseUrlProblem,
  firstSet,
  fitsInHeader,
  isHeaderName,
  PROTOCOLS,
  readSetting,
  readVariable,
  secretsOfHeader,
  usageError,
  type AuthMethod,
  type ConnectionSettings,
  type Environment,
  type Protocol,
  type Variable,
} from '@pragent/domain';
import {
  AZURE,
  BEDROCK,
  bedrockRegionIn,
  CHOOSING_KEYS,
  defaultModels,
  makerOf,
  PROTOCOL_OF_PACKAGE,
  providerNamed,
  UNNAMED_PROVIDER,
  USUAL_KEYS,
  VERTEX,
} from './providers';

/** One way to reach models, with the values of its variables. */
export interface ModelConnection {
  /** In the org policy. The default connection, which the variables set up, has none. */
  readonly name?: string;
  readonly provider: string;
  /** The one that the flag or a variable names. */
  readonly model?: string;
  readonly apiKey?: string;
  /** Only without a key. */
  readonly auth?: Exclude<AuthMethod, 'none'>;
  /** What a token is asked for. */
  readonly scope?: string;
  readonly baseUrl?: string;
  /** Without it, the provider and the model decide. */
  readonly api?: Protocol;
  readonly headers?: Readonly<Record<string, string>>;
  readonly region?: string;
  /** Its region then serves where nothing else names one. */
  readonly hasAwsProfile?: boolean;
  readonly project?: string;
  /** The model behind each id that does not tell. */
  readonly deployments?: Readonly<Record<string, string>>;
}

export const readModelVariable = (env: Environment, flags: { readonly model?: string }): Variable | undefined =>
  firstSet({ '--model': flags.model }, '--model') ?? readVariable(env, 'MODEL', 'OPENCODE_MODEL');

export const namesProvider = (env: Environment): boolean =>
  (readVariable(env, 'PROVIDER', 'OPENCODE_PROVIDER') ?? readVariable(env, 'BASE_URL', 'OPENCODE_BASE_URL')) !==
  undefined;

/** The default connection, or `undefined` when the variables set up none. Half a configuration is a usage error. */
export function readModelConnection(env: Environment, model?: Variable): ModelConnection | undefined {
  const givenKey = readVariable(env, 'API_KEY', 'OPENCODE_API_KEY');
  const endpoint = readVariable(env, 'BASE_URL', 'OPENCODE_BASE_URL');
  const protocol = readVariable(env, 'API', 'OPENCODE_NPM');

  const provider =
    providerNamed(readVariable(env, 'PROVIDER', 'OPENCODE_PROVIDER')?.value) ??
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

  const method = readSetting('auth', undefined, env, {
    expected: `one of ${AUTH_METHODS.join(', ')}`,
    parse: (text) => AUTH_METHODS.find((each) => each === text),
  });
  const isGoToolEndpoint = endpoint?.name === 'OPENCODE_BASE_URL';
  const api = protocol ? protocolNamedBy(protocol) : isGoToolEndpoint ? 'openai-completions' : undefined;
  const key = method ? undefined : (givenKey ?? usualKeyOf(provider, env));
  const auth = method ?? (key || (isGoToolEndpoint && !protocol) ? undefined : usualAuth(provider, api, env));
  if (!key && !auth && !endpoint) {
    const other = USUAL_KEYS.get(provider) ?? 'PRAGENT_BASE_URL for an endpoint that needs none';
    throw usageError(`Provider ${JSON.stringify(provider)} has no key: set PRAGENT_API_KEY, or ${other}.`);
  }
  const baseUrl = endpoint && checkedUrl(endpoint);
  return {
    provider,
    model: model?.value,
    apiKey: key && checkedKey(key),
    auth: auth === 'none' ? undefined : auth,
    scope: readVariable(env, 'AUTH_SCOPE')?.value,
    baseUrl,
    api,
    headers: readHeaders(readVariable(env, 'HEADERS')),
    deployments: readDeployments(readVariable(env, 'DEPLOYMENTS')),
    ...placeOf({ provider, api, auth, baseUrl }, env),
  };
}

/** A connection of the org policy. A variable that it names must be set. */
export function readNamedConnection(name: string, settings: ConnectionSettings, env: Environment): ModelConnection {
  const { api, base_url: baseUrl, api_key_env: keyName, auth: method, deployments } = settings;
  const provider = providerNamed(settings.provider) ?? UNNAMED_PROVIDER;
  function required(variable: string): Variable {
    const found = firstSet(env, variable);
    if (!found) throw usageError(`The connection ${name} needs the variable ${variable}, which is not set.`);
    return found;
  }

  // The provider's usual key is for the provider's own endpoint.
  const usualKey = baseUrl === undefined && !method ? usualKeyOf(provider, env) : undefined;
  const key = keyName === undefined ? usualKey : required(keyName);
  const auth = method ?? (key ? undefined : usualAuth(provider, api, env));
  if (!key && !auth && baseUrl === undefined) {
    const fix = `set ${USUAL_KEYS.get(provider) ?? 'its base_url'}, or name a variable in its api_key_env`;
    throw usageError(`The connection ${name} has no key: ${fix}.`);
  }
  const secretHeaders = Object.entries(settings.headers_env).map(
    ([header, variable]) => [header, checkedHeader(required(variable))] as const,
  );
  const place = placeOf({ provider, api, auth, baseUrl }, env);
  return {
    name,
    provider,
    apiKey: key && checkedKey(key),
    auth: auth === 'none' ? undefined : auth,
    scope: settings.auth_scope,
    baseUrl: baseUrl && checkedUrl({ name: 'base_url', value: baseUrl }),
    api,
    headers: { ...settings.headers, ...Object.fromEntries(secretHeaders) },
    deployments,
    hasAwsProfile: place.hasAwsProfile,
    region: settings.region ?? place.region,
    project: settings.project ?? place.project,
  };
}

const usualKeyOf = (provider: string, env: Environment) => firstSet(env, ...[USUAL_KEYS.get(provider) ?? []].flat());

/** For a connection without a key. An Azure gateway may need nothing, so there an identity must be in sight. */
function usualAuth(provider: string, api: Protocol | undefined, env: Environment): AuthMethod | undefined {
  if (provider === BEDROCK || api === 'bedrock-converse-stream')
    return env.AWS_BEDROCK_SKIP_AUTH === '1' ? 'none' : 'aws';
  if (provider === VERTEX || api === 'google-vertex') return 'google';
  return provider === AZURE && firstSet(env, 'AZURE_CLIENT_ID', 'IDENTITY_ENDPOINT') ? 'entra' : undefined;
}

/** From the variables that the clouds' own tools read. */
function placeOf(
  { provider, api, auth, baseUrl }: Pick<ModelConnection, 'provider' | 'api' | 'baseUrl'> & { auth?: AuthMethod },
  env: Environment,
): Pick<ModelConnection, 'region' | 'project' | 'hasAwsProfile'> {
  if (provider === BEDROCK || api === 'bedrock-converse-stream' || auth === 'aws') {
    const region = bedrockRegionIn(baseUrl) ?? firstSet(env, 'AWS_REGION', 'AWS_DEFAULT_REGION')?.value;
    return { region, hasAwsProfile: firstSet(env, 'AWS_PROFILE') && true };
  }
  if (provider !== VERTEX && api !== 'google-vertex') return {};
  return {
    region: firstSet(env, 'GOOGLE_CLOUD_LOCATION', 'CLOUD_ML_REGION')?.value,
    project: firstSet(env, 'GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID')?.value,
  };
}

/** Among several keys, that of the model's maker comes first. */
function providerWithKey(env: Environment, model = ''): string | undefined {
  const candidates = [...CHOOSING_KEYS].filter(([, name]) => firstSet(env, name)).map(([provider]) => provider);
  return candidates.find((provider) => provider === makerOf(model)) ?? candidates[0];
}

/** Whether a key is set whose provider needs no model to be named. */
export const hasSufficientKey = (env: Environment): boolean => 'lite' in defaultModels(providerWithKey(env));

function protocolNamedBy({ name, value }: Variable): Protocol {
  const protocol = name === 'OPENCODE_NPM' ? PROTOCOL_OF_PACKAGE.get(value) : PROTOCOLS.find((api) => api === value);
  if (protocol) return protocol;
  throw usageError(`${name} names no known protocol: set PRAGENT_API to one of ${PROTOCOLS.join(', ')}.`);
}

function checkedHeader({ name, value }: Variable): string {
  if (fitsInHeader(value)) return value;
  throw usageError(`${name} holds a line break or another character that no header can carry: copy it again.`);
}

function checkedKey(key: Variable): string {
  // With such a token pi would pose as another product.
  if (key.value.includes('sk-ant-oat')) {
    throw usageError(`${key.name} holds a Claude subscription token: use an API key from the Anthropic console.`);
  }
  return checkedHeader(key);
}

function checkedUrl({ name, value }: Variable): string {
  const problem = baseUrlProblem(value);
  if (problem) throw usageError(`${name} ${problem}.`);
  const url = new URL(value);
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** An entry without the separator has no key. */
const pairsIn = (text: string, between: RegExp, separator: string): [string, string][] =>
  text
    .split(between)
    .filter((entry) => entry.trim() !== '')
    .map((entry) => {
      const at = entry.indexOf(separator);
      return [entry.slice(0, Math.max(at, 0)).trim(), entry.slice(at + 1).trim()];
    });

const headersIn = (text: string) => pairsIn(text, /\n/, ':');

function readHeaders(variable: Variable | undefined): ModelConnection['headers'] {
  if (!variable) return undefined;
  const headers = headersIn(variable.value);
  if (headers.every(([name, value]) => isHeaderName(name) && fitsInHeader(value))) return Object.fromEntries(headers);
  throw usageError(`${variable.name} is not a list of headers: write one on each line, like x-team: shop.`);
}

function readDeployments(variable: Variable | undefined): ModelConnection['deployments'] {
  if (!variable) return undefined;
  const deployments = pairsIn(variable.value, /[,\n]/, '=');
  if (deployments.flat().every(Boolean)) return Object.fromEntries(deployments);
  throw usageError(`${variable.name} is not a list of deployments: write it like review=gpt-5.5,quick=gpt-5.4-mini.`);
}

const SECRET_NAMES = [
  'PRAGENT_API_KEY',
  'PERGENT_API_KEY',
  'OPENCODE_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'ANTHROPIC_OAUTH_TOKEN',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AZURE_CLIENT_SECRET',
  'AZURE_CLIENT_CERTIFICATE_PASSWORD',
  'IDENTITY_HEADER',
  ...USUAL_KEYS.values(),
];

/** Every model credential in `env`, in use or not, for redaction. */
export function modelSecrets(env: Environment): string[] {
  const keys = SECRET_NAMES.flatMap((name) => firstSet(env, name)?.value ?? []);
  const headers = headersIn(readVariable(env, 'HEADERS')?.value ?? '').flatMap(([, value]) => secretsOfHeader(value));
  return [...new Set([...keys, ...headers])];
}
