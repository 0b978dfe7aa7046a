import * as z from 'zod';
import { textField, type WireObject } from './digest';

const pieceSchema = z.looseObject({ type: z.string().nullish(), index: z.number().nullish() });

type BlockPiece = z.infer<typeof pieceSchema>;

/** What each server adds to a delta of chat completions to carry reasoning. */
export const reasoningSchema = z.object({
  // DeepSeek, Kimi and vLLM; Ollama and OpenRouter; Copilot.
  reasoning_content: z.string().nullish(),
  reasoning: textField,
  reasoning_text: textField,
  reasoning_opaque: textField,
  // OpenRouter; LiteLLM; Gemini.
  reasoning_details: z.array(pieceSchema).nullish(),
  thinking_blocks: z.array(pieceSchema).nullish(),
  extra_content: z.unknown().optional(),
});

type Reasoning = z.infer<typeof reasoningSchema>;

const GROWING_FIELDS = ['text', 'summary', 'thinking'];

/** A signature covers the whole text of a block, which arrives in pieces before it. */
function joinPieces(pieces: readonly BlockPiece[]): BlockPiece[] {
  const blocks: BlockPiece[] = [];
  for (const piece of pieces) {
    const last = blocks.at(-1);
    const grows = GROWING_FIELDS.some((field) => typeof piece[field] === 'string') || piece.signature;
    if (!last || !grows || last.signature || last.type !== piece.type || last.index !== piece.index) {
      blocks.push({ ...piece });
      continue;
    }
    for (const [field, value] of Object.entries(piece)) {
      // LiteLLM may repeat the whole text beside the signature.
      const isMore = GROWING_FIELDS.includes(field) && !(piece.signature && value === last[field]);
      last[field] = isMore ? textField.parse(last[field]) + textField.parse(value) : value || (last[field] ?? value);
    }
  }
  return blocks;
}

/** The reasoning of a whole message as text, and as the fields that take it back to the server that sent it. */
export function joinReasoning(deltas: readonly Reasoning[]): { thinking: string; fields: WireObject } {
  const text = (field: 'reasoning_content' | 'reasoning' | 'reasoning_text' | 'reasoning_opaque') =>
    deltas.map((delta) => delta[field] ?? '').join('');
  const blocks = (field: 'reasoning_details' | 'thinking_blocks') => {
    const joined = joinPieces(deltas.flatMap((delta) => delta[field] ?? []));
    return joined.length > 0 && joined;
  };
  const fields = {
    reasoning: text('reasoning'),
    reasoning_text: text('reasoning_text'),
    reasoning_opaque: text('reasoning_opaque'),
    reasoning_details: blocks('reasoning_details'),
    thinking_blocks: blocks('thinking_blocks'),
    extra_content: deltas.findLast((delta) => delta.extra_content)?.extra_content,
  };
  const content = text('reasoning_content');
  return {
    thinking: content || fields.reasoning || fields.reasoning_text,
    fields: {
      ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value)),
      // DeepSeek wants it back even when it is empty.
      ...(deltas.some((delta) => typeof delta.reasoning_content === 'string') && { reasoning_content: content }),
    },
  };
}
