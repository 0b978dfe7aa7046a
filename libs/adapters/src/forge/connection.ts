export const FORGE_TYPES = ['github', 'gitlab', 'gitea'] as const;
export type ForgeType = (typeof FORGE_TYPES)[number];

export interface RepositoryAddress {
  readonly type: ForgeType;
  /** Where people browse the forge, with any sub-path and no final slash. */
  readonly webUrl: string;
  /** The root of its REST API, with no final slash. */
  readonly apiUrl: string;
  /** Such as `acme/shop` or `acme/team/shop`. */
  readonly repo: string;
}

export interface PullRequestAddress extends RepositoryAddress {
  readonly number: number;
}

export interface ForgeConnection extends RepositoryAddress {
  /** Without one, only what is public can be read. */
  readonly token?: string;
  /** The first wait before a request is tried again. */
  readonly retryDelayMs: number;
  /** Ends every request and every wait. */
  readonly signal: AbortSignal;
}
