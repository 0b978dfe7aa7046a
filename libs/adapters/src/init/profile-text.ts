import { isDeepStrictEqual } from 'node:util';
import { parseProfile, type Profile } from '@pragent/domain';
import { isScalar, parseDocument } from 'yaml';
import { compact, editYaml } from './refresh/edit-yaml';
import { readLedger, withLedger, type Ledger } from './refresh/ledger';
import { mergeProfiles } from './refresh/merge';

const NEW_FILE = `# What pragent knows about this repository. Edit it freely: pragent init --refresh keeps your changes.
# A change to one of risk_paths, or to a module whose role starts with security-critical or money-path, gets a full review.

version: 1
`;

export interface Findings {
  readonly profile: Profile;
  /** Of the sources that have run this time. */
  readonly ledger: Ledger;
}

interface Stamp {
  readonly generated_at: string;
  readonly generator: string;
}

/** Printing a document again would even out its spacing, so a new date alone is put into the text. */
function redated(text: string, date: string): string | undefined {
  const node = parseDocument(text).get('generated_at', true);
  return isScalar(node) && node.range ? text.slice(0, node.range[0]) + date + text.slice(node.range[1]) : undefined;
}

function rewritten(text: string, before: Profile, after: Profile): string {
  const document = parseDocument(text);
  editYaml(document, before, after);
  return document.toString({ lineWidth: 0 });
}

/** The text of a new profile, or of `existing` with what has changed. */
export function profileText(found: Findings, stamp: Stamp, existing = NEW_FILE): string {
  const text = existing.replaceAll('\r\n', '\n');
  const [current, earlier] = [parseProfile(text), readLedger(text)];
  const merged = { ...stamp, ...mergeProfiles(current, found.profile, earlier, [...found.ledger.keys()]), ...stamp };

  const isSame = isDeepStrictEqual(compact(merged), compact({ ...current, generated_at: stamp.generated_at }));
  const body = (isSame ? redated(text, stamp.generated_at) : undefined) ?? rewritten(text, current, merged);
  const result = withLedger(body, new Map([...earlier, ...found.ledger]));
  return existing.includes('\r\n') ? result.replaceAll('\n', '\r\n') : result;
}
