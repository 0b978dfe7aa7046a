import * as z from 'zod';
import {
  count,
  EMPTY_TEXT,
  endingOf,
  errorEnding,
  isEmpty,
  newCallId,
  textField,
  tokensFromTotals,
  type Digest,
  type ModelTurn,
} from './digest';

const partSchema = z.looseObject({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  thoughtSignature: z.string().optional(),
  functionCall: z.looseObject({ id: z.string().optional(), name: textField, args: z.unknown().optional() }).optional(),
});

const ratingsSchema = z.array(z.object({ category: textField, blocked: z.boolean().optional() })).optional();

const candidateSchema = z.object({
  content: z.object({ parts: z.array(partSchema).optional() }).nullish(),
  finishReason: z.string().nullish(),
  finishMessage: textField,
  safetyRatings: ratingsSchema,
});

const chunkSchema = z.object({
  candidates: z.array(candidateSchema).optional(),
  promptFeedback: z
    .object({ blockReason: z.string().optional(), blockReasonMessage: textField, safetyRatings: ratingsSchema })
    .optional(),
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

type Part = z.infer<typeof partSchema>;

const isUnsignedText = (part: Part) => part.text !== undefined && !part.thoughtSignature;

/** A signature must stay on its own part, so only the text between signatures is joined. */
function joinParts(pieces: readonly Part[]): Part[] {
  const parts: Part[] = [];
  for (const piece of pieces) {
    const last = parts.at(-1);
    if (last && isUnsignedText(last) && isUnsignedText(piece) && last.thought === piece.thought) {
      last.text = `${last.text}${piece.text}`;
    } else if (piece.text !== '' || piece.thoughtSignature) {
      parts.push({ ...piece });
    }
  }
  return parts;
}

function turnOf(parts: readonly Part[]): ModelTurn {
  const textOf = (isThought: boolean) =>
    parts.map(({ text = '', thought = false }) => (thought === isThought ? text : '')).join('');
  const calls = parts
    .flatMap(({ functionCall }) => functionCall ?? [])
    .map(({ name, args }) => ({ id: newCallId(), name, json: JSON.stringify(args ?? {}) }));
  const said = { thinking: textOf(true), text: textOf(false), calls };
  return { ...said, native: { parts: isEmpty(said) ? [...parts, { text: EMPTY_TEXT }] : parts } };
}

const blockedCategories = (ratings: z.infer<typeof ratingsSchema> = []) =>
  ratings.flatMap(({ category, blocked }) => (blocked ? category : [])).join(', ');

export function digestGoogle(data: readonly unknown[]): Digest {
  const chunks = data.map((chunk) => chunkSchema.parse(chunk));
  const candidates = chunks.flatMap((chunk) => chunk.candidates?.[0] ?? []);
  const last = candidates.findLast((candidate) => candidate.finishReason);
  const block = chunks.find((chunk) => chunk.promptFeedback?.blockReason)?.promptFeedback;
  const error = chunks.find((chunk) => chunk.error);
  const usage = chunks.findLast((chunk) => chunk.usageMetadata?.promptTokenCount)?.usageMetadata;
  const ending = block
    ? endingOf(
        `prompt blocked: ${block.blockReason}`,
        [],
        [blockedCategories(block.safetyRatings), block.blockReasonMessage],
      )
    : endingOf(last?.finishReason, ['STOP'], [blockedCategories(last?.safetyRatings), last?.finishMessage]);
  return {
    ending: error ? errorEnding(error) : ending,
    tokens:
      usage &&
      tokensFromTotals({
        input: usage.promptTokenCount,
        output: usage.candidatesTokenCount + usage.thoughtsTokenCount,
        reasoning: usage.thoughtsTokenCount,
        cacheRead: usage.cachedContentTokenCount,
        cacheWrite: 0,
      }),
    turn: turnOf(joinParts(candidates.flatMap(({ content }) => content?.parts ?? []))),
  };
}
