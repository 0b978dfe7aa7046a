import { readableDescription } from '../agent/prompts/prefix';
import type { Change, ChangedFile } from '../model/change';
import type { LayeredPolicy } from '../model/config/layers';
import { profileRiskPaths } from '../model/config/profile';
import { matcherFor, type PathTest } from '../model/globs';
import { isSourcePath } from '../model/languages';
import { LIMITS, megabytes } from '../model/limits';
import { DEFAULT_SENSITIVE_PATHS, riskTest, sensitivePaths, STEERING_PATHS } from '../model/paths';
import { instructionsIn, type Instructions } from '../model/skill';
import { digest } from '../model/text';
import { resolveLinks, type Repository, type Tree } from '../ports/repository';
import type { ReviewContext, ReviewSetup } from './context';
import { findMachineMade } from './machine-made';
import { readDiffs } from './shown-diffs';

/** 128 bits, so that an author cannot make two versions of a file share an id. */
const ID_LENGTH = 32;

/** Reads the change, and finds which of its files are sensitive, generated or on a risk path. */
export async function classifyFiles(setup: ReviewSetup): Promise<ReviewContext> {
  const { repository, layered, skills, models, instructions: source, profile, observe } = setup;
  const hasLockedSkill = skills.skills.some(({ kind, required }) => kind === 'model' && required === 'locked');
  const change = await readChange(repository, {
    sensitivePaths: layered.policy.sensitive_paths,
    sensitiveSources: hasLockedSkill ? layered.orgPolicy.sensitive_paths : undefined,
    ciSystemOf: setup.ciSystemOf,
    riskPaths: [...layered.policy.tiers.risk_paths, ...(profile ? profileRiskPaths(profile) : [])],
  });
  const warn = (message: string) => observe({ type: 'warning', message });
  const exposure = exposureWarning(layered);
  if (exposure && models) warn(exposure);
  const instructions =
    source && 'read' in source ? models && (await findInstructions(source, change.isSensitive, warn)) : source;
  return { ...setup, change, instructions, description: readableDescription(setup.description ?? '') };
}

/** A team's own list replaces the defaults, which is seldom what it meant. */
export function exposureWarning({ policy, origins }: LayeredPolicy): string | undefined {
  const isSensitive = sensitivePaths(policy.sensitive_paths, []);
  const isCovered = (pattern: string) =>
    ['', 'folder/'].every((at) => isSensitive(at + pattern.replaceAll('*', 'name')));
  const exposed = DEFAULT_SENSITIVE_PATHS.filter((pattern) => !isCovered(pattern)).join(', ');
  if (exposed === '') return undefined;
  return `sensitive_paths in ${origins.sensitive_paths ?? ''} replaces the default list, so a model can read ${exposed}. To keep those from it, add them to the list.`;
}

interface PathRules extends Pick<ReviewSetup, 'ciSystemOf'> {
  readonly sensitivePaths: readonly string[];
  /** When given, only these can make source code sensitive: `**` must not hide a change from a locked skill. */
  readonly sensitiveSources?: readonly string[];
  readonly riskPaths: readonly string[];
}

export async function readChange(repository: Repository, rules: PathRules): Promise<Change> {
  const { files, shown } = await readDiffs(repository);
  const machineMade = await findMachineMade(repository, files);
  const byName = new Map([
    ...files.map((file) => [file.base?.path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const isListed = sensitivePaths(rules.sensitivePaths, files);
  const isListedByOrg = rules.sensitiveSources && sensitivePaths(rules.sensitiveSources, files);
  const contentIdOf = ({ base, head }: ChangedFile) => digest(base, head).slice(0, ID_LENGTH);
  const contentIds = new Map(files.map((file) => [file, contentIdOf(file)]));
  const isSteering = matcherFor(STEERING_PATHS, { ignoreCase: true });
  return {
    id: digest([...contentIds.values()]).slice(0, ID_LENGTH),
    files,
    contentId: (file) => contentIds.get(file) ?? contentIdOf(file),
    fileAt: (path) => byName.get(path),
    machineMade: (file) => machineMade.get(file) ?? {},
    isSensitive: (path) => isListed(path) && (!isListedByOrg || !isSourcePath(path) || isListedByOrg(path)),
    isSteering: (path) => isSteering(path) || rules.ciSystemOf?.(path) !== undefined,
    riskOf: riskTest(rules.riskPaths, rules.ciSystemOf),
    shownDiff: shown,
    numberedDiff: (file) => shown(file).text,
  };
}

const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md'];

/** The root `AGENTS.md`, else `CLAUDE.md`. Either may link to an ordinary file of the same tree. */
async function findInstructions(
  tree: Pick<Tree, 'read'>,
  isSensitive: PathTest,
  warn: (message: string) => void,
): Promise<Instructions | undefined> {
  async function read(name: string): Promise<{ text: string } | { problem: string } | undefined> {
    const path = await resolveLinks(tree, name);
    if (path === undefined) return { problem: 'it links outside the repository, or in a loop' };
    if (isSensitive(path)) return { problem: 'it leads to a sensitive file' };
    const content = await tree.read(path);
    if (!content) return path === name ? undefined : { problem: 'it links to no file in the repository' };
    const usable = content.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes;
    return usable ? content : { problem: `it is not a UTF-8 text file of at most ${megabytes(LIMITS.ruleFileBytes)}` };
  }

  for (const source of INSTRUCTION_FILES) {
    const reading = await read(source);
    if (reading && 'text' in reading) return instructionsIn(source, reading.text, warn);
    if (reading) warn(`${source} was left out: ${reading.problem}.`);
  }
  return undefined;
}
