import { EventStreamCodec, getChunkedStream } from '@smithy/core/event-streams';

/** Turns Bedrock's binary frames into server-sent events, so that one reader serves every protocol. */
export async function* framesAsEvents(body: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const toText = (bytes: Uint8Array) => Buffer.from(bytes).toString();
  const codec = new EventStreamCodec(toText, (text) => Buffer.from(text));
  for await (const frame of getChunkedStream(body)) {
    const { headers, body: bytes } = codec.decode(frame);
    const header = (name: string) => headers[name]?.value as string | undefined;
    const payload = JSON.parse(toText(bytes) || '{}') as object;
    const name = header(':event-type');
    const type = header(':exception-type') ?? header(':error-code');
    const event = name ? { [name]: payload } : { error: { type, message: header(':error-message'), ...payload } };
    yield `data: ${JSON.stringify(event)}\n\n`;
  }
}
