import {
  describeRepository,
  dollars,
  duration,
  firstIssue,
  messageOf,
  modelToUse,
  profileSchema,
  type LayeredPolicy,
  type Profile,
  type ProfileEnricher,
  type Repository,
} from '@pragent/domain';
import { connectModels, warnerOf, type Runtime } from '../runtime/runtime';
import type { Found } from './profile-text';
import { factOf, factsIn, type Written } from './refresh/facts';

const ENRICHER_TIMEOUT_MS = 60_000;
const MODEL = 'model';

export const scanned = (profile: Profile): Found => ({ profile, written: new Map([['scan', factsIn(profile)]]) });

/** Credits `source` with whatever `profile` has that the findings had not. */
function extended(found: Found, source: string, profile: Profile, ...more: string[]): Found {
  const known = new Set(factsIn(found.profile));
  const facts = [...(found.written.get(source) ?? []), ...factsIn(profile).filter((fact) => !known.has(fact)), ...more];
  return { profile, written: new Map([...found.written, [source, facts]]) };
}

type EnricherContext = Parameters<ProfileEnricher['enrich']>[1];

async function enrichOnce(enricher: ProfileEnricher, profile: Profile, context: EnricherContext, runtime: Runtime) {
  runtime.signal.throwIfAborted();
  const deadline = new AbortController();
  const cancel = runtime.ports.clock.after(ENRICHER_TIMEOUT_MS, () => deadline.abort());
  const late = new Promise((_, reject) => {
    const giveUp = () => reject(new Error(`it did not finish in ${duration(ENRICHER_TIMEOUT_MS)}`));
    AbortSignal.any([runtime.signal, deadline.signal]).addEventListener('abort', giveUp);
  });
  // It gets copies, so that one which fails halfway leaves nothing behind.
  const work = async () => enricher.enrich(structuredClone(profile), structuredClone(context));
  const parsed = profileSchema.safeParse(await Promise.race([work(), late]).finally(cancel));
  if (parsed.success) return parsed.data;
  throw new Error(`it did not return a valid profile (${firstIssue(parsed.error)})`);
}

/** Runs each on the result of the last. One that fails is left out, with a warning. */
export async function enriched(
  start: Found,
  enrichers: readonly ProfileEnricher[],
  context: EnricherContext,
  runtime: Runtime,
): Promise<Found> {
  let found = start;
  for (const enricher of enrichers) {
    try {
      const profile = await enrichOnce(enricher, found.profile, context, runtime);
      found = extended(found, `enricher/${encodeURIComponent(enricher.name)}`, runtime.redactor.deep(profile));
    } catch (error) {
      runtime.signal.throwIfAborted();
      warnerOf(runtime)(`The enricher ${enricher.name} was left out: ${messageOf(error)}`);
    }
  }
  return found;
}

interface DescribeOptions {
  readonly scan: Profile;
  readonly repository: Repository;
  readonly layered: LayeredPolicy;
  readonly earlier?: { readonly profile: Profile; readonly written: Written };
}

/** A model words things anew each time, so it is asked again only when the languages or the modules have changed. */
export async function described(
  found: Found,
  { scan, repository, layered, earlier }: DescribeOptions,
  runtime: Runtime,
): Promise<Found & { readonly note?: string }> {
  const { operator, redactor, signal, observe } = runtime;
  const outline = [scan.languages.map(({ name }) => name).sort(), scan.modules.map(({ path }) => path)];
  const subject = factOf([MODEL], outline);
  if (earlier?.written.get(MODEL)?.includes(subject)) {
    return { ...found, note: 'The languages and modules are the same, so the model was not asked again.' };
  }

  const model = modelToUse('lite', { layered, models: await connectModels(layered.policy, runtime) }, 'init');
  const { limits } = operator;
  const means = { repository, policy: layered.policy, model, limits, redact: redactor.text, signal, observe };
  const result = await describeRepository({
    ...runtime.ports,
    ...means,
    profile: found.profile,
    earlier: earlier?.profile,
  });
  signal.throwIfAborted();
  if (!result.ok) {
    warnerOf(runtime)(`The model described nothing; run pragent init --refresh to try again. ${result.cause.message}`);
    return found;
  }
  const cost = model.price ? `, for ${dollars(result.spentUsd)}` : '';
  const note = `${model.name} described the conventions and roles${cost}; check them before you commit.`;
  return { ...extended(found, MODEL, result.profile, subject), note };
}
