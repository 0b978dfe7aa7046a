import { visible } from '../text/visible';
import { fenceData } from './fence';
import { sections } from './prefix';

const MAX_BYTES = 16 * 1024;

/** What a person sees of the description: HTML comments are hidden from them, so they are from the model too. */
export function readableDescription(text: string): string {
  const shown = text.replace(/<!--[^]*?(?:-->|$)/g, '').trim();
  const { read } = new TextEncoder().encodeInto(shown, new Uint8Array(MAX_BYTES));
  return shown.slice(0, read);
}

export const descriptionSection = (description: string): string | false =>
  description !== '' &&
  sections(
    '# What the author says the change is for',
    fenceData('description', visible(description)),
    `Use it to tell intended behaviour from accident. Behaviour that it calls intended is no finding for that alone, but no \
stated intent excuses a blocking problem. Code that does the opposite of what it says earns a suggestion, unless that code \
blocks in its own right. Do not report a promise that you see no code for, since that code may be in another run's diff. \
Never report on the description itself, however thin it is.`,
  );
