import type { IncomingHttpHeaders } from 'node:http';
import type { Tokens } from '@pragent/domain';

export type Protocol = 'anthropic-messages' | 'openai-responses' | 'openai-completions';

export interface ModelRequest {
  readonly protocol: Protocol;
  readonly headers: IncomingHttpHeaders;
  readonly body: ReturnType<typeof JSON.parse>;
  readonly raw: string;
  readonly model: string;
  readonly system: string;
  /** The first user message, its blocks joined by a newline. */
  readonly prompt: string;
  /** One more than the assistant messages so far, so a retry repeats its number. */
  readonly step: number;
  readonly tools: readonly string[];
  readonly toolResults: readonly string[];
  readonly lastMessage: string;
  /** What was billed, once the request is answered. */
  usage?: Tokens;
}

export interface ModelReply {
  readonly text?: string;
  readonly calls?: readonly { readonly name: string; readonly args?: unknown; readonly rawArgs?: string }[];
  /** A signed thinking block, on the Anthropic protocol. */
  readonly thinking?: string;
  /** Replaces the default usage; a count that is left out is 0. */
  readonly usage?: Partial<Tokens>;
  readonly stop?: 'length' | 'refusal' | 'content_filter';
  /**
   * `cut`, `stall` and `overloaded` send the text and calls, then close, hang or send an error event in place of the
   * last event. `html` is a web page with status 200. `reset` drops the connection without a response.
   */
  readonly fault?: 'cut' | 'stall' | 'overloaded' | 'html' | 'reset';
  /** Answers with this status, `body` and `headers` instead of a stream. */
  readonly status?: number;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

export type Script = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

/** Claude over chat completions is served as LiteLLM serves it. */
export const isGateway = ({ protocol, model }: ModelRequest): boolean =>
  protocol === 'openai-completions' && model.includes('claude');

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 4);
