import { folderOfModule, type Profile } from '../../model/config/profile';
import { matcherFor, withContents } from '../../model/globs';
import { languageOf } from '../../model/languages';
import { oneLine, shorten, visible } from '../../model/text';

const MAX_MODULES = 20;
const MAX_TOPICS = 20;
const LINE_LENGTH = 500;

const labelled = (label: string, values: readonly string[]) =>
  values.length > 0 ? [`${label}: ${values.join(', ')}`] : [];

function moduleLines({ modules }: Profile, paths: readonly string[]): string[] {
  const isTouched = (folder: string) => folder === '' || paths.some((path) => path.startsWith(`${folder}/`));
  return modules
    .flatMap((module) =>
      module.role && isTouched(folderOfModule(module)) ? `Module ${module.path}: ${module.role}` : [],
    )
    .slice(0, MAX_MODULES);
}

const conventionLines = ({ conventions }: Profile): string[] =>
  Object.entries(conventions)
    .flatMap(([topic, rule]) => (typeof rule === 'string' ? `Convention, ${topic.replaceAll('_', ' ')}: ${rule}` : []))
    .slice(0, MAX_TOPICS);

/** What bears on these paths. It depends on neither their order nor the profile's date and shares, for the cache's sake. */
export function profileSection(profile: Profile, paths: readonly string[]): string | false {
  const { languages, conventions, risk_paths, build, existing_tooling: tooling } = profile;
  const changed = new Set(paths.map(languageOf));
  const used = languages.filter(({ name }) => changed.has(name.toLowerCase()));
  const lines = [
    ...labelled(
      'Languages',
      used.map(({ name, roots }) => (roots.length > 0 ? `${name} (${roots.join(' ')})` : name)),
    ),
    ...moduleLines(profile, paths),
    ...labelled(
      'Risk paths in this change',
      risk_paths.filter((pattern) => paths.some(matcherFor(withContents([pattern]), { ignoreCase: true }))),
    ),
    ...conventionLines(profile),
    ...labelled(
      'Documentation',
      Object.entries(conventions.docs ?? {}).map(([kind, place]) => `${place} (${kind})`),
    ),
    ...labelled('Linters in use', tooling.linters),
    ...labelled('Security scanners in use', tooling.sast),
    ...labelled(
      "The project's own checks",
      [build.test, build.lint, build.typecheck].flatMap((command) => command ?? []),
    ),
  ];
  const list = lines.map((line) => `- ${shorten(visible(oneLine(line)), LINE_LENGTH)}`).join('\n');
  return (
    lines.length > 0 &&
    `# Repository profile\n\nBackground from the project's maintainers. Where it and the code differ, trust the code.\n\n${list}`
  );
}
