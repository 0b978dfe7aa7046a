import type { Protocol } from '@pragent/domain';

export const AZURE = 'azure-openai-responses';
export const BEDROCK = 'amazon-bedrock';
export const VERTEX = 'google-vertex';
export const UNNAMED_PROVIDER = 'openai-compatible';

/** Keys that serve only to call models, so that one alone chooses its provider. The first that is set wins. */
export const CHOOSING_KEYS: ReadonlyMap<string, string> = new Map([
  ['anthropic', 'ANTHROPIC_API_KEY'],
  ['openai', 'OPENAI_API_KEY'],
  ['google', 'GEMINI_API_KEY'],
  [AZURE, 'AZURE_OPENAI_API_KEY'],
  ['openrouter', 'OPENROUTER_API_KEY'],
  ['mistral', 'MISTRAL_API_KEY'],
  ['deepseek', 'DEEPSEEK_API_KEY'],
  ['xai', 'XAI_API_KEY'],
  ['groq', 'GROQ_API_KEY'],
  ['cerebras', 'CEREBRAS_API_KEY'],
  ['fireworks', 'FIREWORKS_API_KEY'],
  ['vercel-ai-gateway', 'AI_GATEWAY_API_KEY'],
  ['zai', 'ZAI_API_KEY'],
  ['moonshotai', 'MOONSHOT_API_KEY'],
  ['kimi-coding', 'KIMI_API_KEY'],
  ['minimax', 'MINIMAX_API_KEY'],
  ['minimax-cn', 'MINIMAX_CN_API_KEY'],
  ['xiaomi', 'XIAOMI_API_KEY'],
]);

/** The rest are read only for a provider that was named: they serve other purposes, or several providers. */
export const USUAL_KEYS: ReadonlyMap<string, string> = new Map([
  ...CHOOSING_KEYS,
  [BEDROCK, 'AWS_BEARER_TOKEN_BEDROCK'],
  [VERTEX, 'GOOGLE_CLOUD_API_KEY'],
  ['github-copilot', 'COPILOT_GITHUB_TOKEN'],
  ['huggingface', 'HF_TOKEN'],
  ['cloudflare-workers-ai', 'CLOUDFLARE_API_KEY'],
  ['cloudflare-ai-gateway', 'CLOUDFLARE_API_KEY'],
  ['moonshotai-cn', 'MOONSHOT_API_KEY'],
]);

/** opencode's names, where pi has others, and the clouds' short ones. */
const PROVIDER_ALIASES: ReadonlyMap<string | undefined, string> = new Map([
  ['azure', AZURE],
  ['bedrock', BEDROCK],
  ['vertex', VERTEX],
  ['google-vertex-anthropic', VERTEX],
  ['vercel', 'vercel-ai-gateway'],
  ['fireworks-ai', 'fireworks'],
]);

export const providerNamed = (name: string | undefined): string | undefined =>
  PROVIDER_ALIASES.get(name?.toLowerCase()) ?? name?.toLowerCase();

const DEFAULT_MODELS: ReadonlyMap<string | undefined, Readonly<Record<string, string>>> = new Map([
  [
    'anthropic',
    { triage: 'claude-haiku-4-5', lite: 'claude-sonnet-5', full: 'claude-opus-5', oversized: 'claude-opus-5' },
  ],
  ['openai', { triage: 'gpt-5.4-mini', lite: 'gpt-5.4', full: 'gpt-5.5', oversized: 'gpt-5.5' }],
]);

/** By use. Most providers have none. */
export const defaultModels = (provider: string | undefined): Readonly<Record<string, string>> =>
  DEFAULT_MODELS.get(provider) ?? {};

export const PROTOCOL_OF_PACKAGE: ReadonlyMap<string, Protocol> = new Map([
  ['@ai-sdk/openai-compatible', 'openai-completions'],
  ['@ai-sdk/openai', 'openai-responses'],
  ['@ai-sdk/anthropic', 'anthropic-messages'],
  ['@ai-sdk/azure', 'azure-openai-responses'],
  ['@ai-sdk/google', 'google-generative-ai'],
  ['@ai-sdk/google-vertex', 'google-vertex'],
  ['@ai-sdk/mistral', 'mistral-conversations'],
  ['@ai-sdk/amazon-bedrock', 'bedrock-converse-stream'],
  ['@ai-sdk/cerebras', 'openai-completions'],
  ['@ai-sdk/deepseek', 'openai-completions'],
  ['@ai-sdk/groq', 'openai-completions'],
  ['@ai-sdk/xai', 'openai-completions'],
  ['@openrouter/ai-sdk-provider', 'openai-completions'],
]);

const FAMILIES = [
  ['anthropic', /^claude-/],
  ['openai', /^(gpt-|o\d)/],
  ['google', /^gemini-/],
] as const;

/** The provider that makes a model, where its name tells. */
export const makerOf = (model: string): string | undefined => FAMILIES.find(([, name]) => name.test(model))?.[0];

/** A private endpoint's name has the region at the same place as the public one's. */
export const bedrockRegionIn = (url = ''): string | undefined =>
  /\bbedrock-runtime(?:-fips)?\.([a-z0-9-]+)\./.exec(url)?.[1];
