import * as z from 'zod';
import { count, endingOf, errorEnding, tokensFromTotals, type Digest } from './digest';

const chunkSchema = z.object({
  candidates: z.array(z.object({ finishReason: z.string().nullish() })).optional(),
  promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  usageMetadata: z
    .object({
      promptTokenCount: count,
      cachedContentTokenCount: count,
      candidatesTokenCount: count,
      thoughtsTokenCount: count,
    })
    .optional(),
  error: z.unknown().optional(),
});

/** A call arrives whole, so pi reads the stream as it came. */
export function digestGoogle(data: readonly unknown[]): Digest {
  const chunks = data.map((chunk) => chunkSchema.parse(chunk));
  const reasons = chunks.flatMap(
    (chunk) => chunk.promptFeedback?.blockReason ?? chunk.candidates?.[0]?.finishReason ?? [],
  );
  const error = chunks.find((chunk) => chunk.error);
  const usage = chunks.findLast((chunk) => chunk.usageMetadata)?.usageMetadata;
  return {
    ending: error ? errorEnding(error) : endingOf(reasons.at(-1), ['STOP']),
    tokens:
      usage &&
      tokensFromTotals({
        input: usage.promptTokenCount,
        output: usage.candidatesTokenCount + usage.thoughtsTokenCount,
        reasoning: usage.thoughtsTokenCount,
        cacheRead: usage.cachedContentTokenCount,
        cacheWrite: 0,
      }),
  };
}
