import { isSupportingLanguage, ownLanguageOf } from './own-code';
import { PROFILE_PATH, type Profile } from './profile';

export const STALE_AFTER_COMMITS = 500;

/** `paths` are the files that the change adds or edits. */
export function profileWarning(
  profile: Profile,
  { paths, commitsSince = 0 }: { readonly paths: readonly string[]; readonly commitsSince?: number },
): string | undefined {
  const listed = new Set(profile.languages.map(({ name }) => name.toLowerCase()));
  const unlisted = [...new Set(paths.flatMap((path) => ownLanguageOf(path) ?? []))]
    .filter((language) => !listed.has(language) && !isSupportingLanguage(language))
    .sort();
  const reasons = [
    unlisted.length > 0 && `it does not list ${unlisted.join(', ')}`,
    commitsSince > STALE_AFTER_COMMITS && `it is over ${STALE_AFTER_COMMITS} commits old`,
  ].filter(Boolean);
  if (reasons.length === 0) return undefined;
  return `${PROFILE_PATH} is stale: ${reasons.join(', and ')}. Run pragent init --refresh.`;
}
