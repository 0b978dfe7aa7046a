import { getModels, getProviders, type Api, type Model } from '@mariozechner/pi-ai';
import { makerOf } from '../shared/providers';

export type Listing = Pick<Model<Api>, 'maxTokens'> & Partial<Model<Api>>;

/** Every Claude from 4.5 on can write at least this much. */
const NEWER_CLAUDE: Listing = { maxTokens: 64_000 };

/** Codex takes a subscription's login, not a key, and its WebSocket is out of the sight of `watchedFetch`. */
export const knownProviders = () => getProviders().filter((provider) => provider !== 'openai-codex');

export const modelsOf = (provider: string | undefined): Model<Api>[] =>
  knownProviders().flatMap((known) => (known === provider ? getModels(known) : []));

/** A gateway that pi does not know is taken to serve a model on its maker's terms. */
export function findListing(provider: string, id: string): Listing | undefined {
  const listedBy = (name: string | undefined) => modelsOf(name).find((model) => model.id === id);
  return listedBy(provider) ?? listedBy(makerOf(id)) ?? (isAtLeast(claudeVersion(id), 4, 5) ? NEWER_CLAUDE : undefined);
}

function isAtLeast(version: RegExpExecArray | null, major: number, minor: number): boolean {
  if (!version) return false;
  return Number(version[1]) > major || (Number(version[1]) === major && Number(version[2] ?? 0) >= minor);
}

/** Also inside a gateway's name for it. A date after the version is not a minor version. */
const claudeVersion = (id: string) => /claude-[a-z]+-(\d+)(?:[-.](\d{1,2})(?!\d))?/.exec(id);
const gptVersion = (id: string) => /^gpt-(\d)(?!\d)(?:\.(\d+))?/.exec(id);

export const cachesByMark = (id: string): boolean => isAtLeast(claudeVersion(id), 4, 0);
export const thinksAdaptively = (id: string): boolean => isAtLeast(claudeVersion(id), 4, 6);
export const takesTaskBudget = (id: string): boolean =>
  /^claude-(opus|fable|mythos)-/.test(id) && isAtLeast(claudeVersion(id), 4, 7);
export const isReasoningGpt = (id: string): boolean => isAtLeast(gptVersion(id), 5, 0);
export const cachesByBreakpoint = (id: string): boolean => isAtLeast(gptVersion(id), 5, 6);
