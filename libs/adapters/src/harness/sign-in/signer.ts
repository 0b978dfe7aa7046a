/** A POST as it will be sent. */
export interface OutgoingRequest {
  readonly url: string;
  readonly headers: Headers;
  readonly body: string;
  /** Absent where an AWS profile names it. */
  readonly region: string | undefined;
}

/** Gives the headers that prove who sends a request. It keeps its token, and renews it before it expires. */
export type Signer = (request: OutgoingRequest) => Promise<Iterable<readonly [string, string]>>;
