import type { ModelTarget } from './target';

const USUAL_LIMIT = 16_384;
const ASSUMED_MAXIMUM = 65_536;

type Room = Pick<ModelTarget, 'listing' | 'contextWindow'>;

/** A batch takes a quarter of the window, and what the agent reads needs a part too. */
export function firstLimit({ listing, contextWindow = Infinity }: Room, setting: number | undefined): number {
  const share = setting === undefined ? 1 / 4 : 1 / 2;
  return Math.min(setting ?? USUAL_LIMIT, listing?.maxTokens ?? Infinity, Math.ceil(contextWindow * share));
}

/** Providers refuse a limit that does not fit into the window beside the prompt. */
export const limitBeside = (promptTokens: number, limit: number, { contextWindow = Infinity }: Room): number =>
  Math.min(limit, contextWindow - promptTokens);

/**
 * The limit to try after `limit` cut an answer off, or `undefined` at the model's maximum. Each cut-off answer is paid
 * for, so the steps are large, unless the maximum is unknown and a large step might pass it.
 */
export function moreRoom(limit: number, promptTokens: number, room: Room): number | undefined {
  const maximum = room.listing?.maxTokens;
  const wanted = maximum === undefined ? Math.min(limit * 2, ASSUMED_MAXIMUM) : Math.min(limit * 4, maximum);
  const raised = limitBeside(promptTokens, wanted, room);
  return raised > limit ? raised : undefined;
}
