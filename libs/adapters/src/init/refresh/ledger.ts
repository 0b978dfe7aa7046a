/**
 * The facts that each source (the scan, an enricher, the model) gave when it last ran: the base of a three-way merge.
 * They are comments in the profile, so that the two cannot be committed apart.
 */
export type Ledger = ReadonlyMap<string, readonly string[]>;

const HEADING =
  '# Fingerprints of what pragent wrote, by which --refresh tells your edits apart. Leave them as they are.';
const LINE = /^[ \t]*# pragent-wrote (\S+):(.*)\n?/gm;

export const readLedger = (text: string): Ledger =>
  new Map([...text.matchAll(LINE)].map(([, source = '', facts = '']) => [source, facts.match(/\S+/g) ?? []]));

/** In the place of the earlier one, or else at the end. */
export function withLedger(text: string, ledger: Ledger): string {
  const lines = [...ledger]
    .map(([source, facts]) => `# pragent-wrote ${[`${source}:`, ...facts].join(' ')}\n`)
    .join('');
  const start = text.search(LINE);
  if (start < 0) return `${text.trimEnd()}\n\n${HEADING}\n${lines}`;
  return text.slice(0, start) + lines + text.slice(start).replace(LINE, '');
}
