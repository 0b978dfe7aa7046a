import { readableDescription } from '../agent/prompts/prefix';
import type { Change, ChangedFile } from '../model/change';
import type { LayeredPolicy } from '../model/config/layers';
import { profileRiskPaths } from '../model/config/profile';
import { matcherFor } from '../model/globs';
import { isSourcePath } from '../model/languages';
import { DEFAULT_SENSITIVE_PATHS, riskTest, sensitivePaths, STEERING_PATHS } from '../model/paths';
import { digest } from '../model/text';
import type { Repository } from '../ports/repository';
import type { ReviewContext, ReviewSetup } from './context';
import { withCarryIds } from './carry-ids';
import { secretsOfText } from './checks/secrets';
import { gatherLeads } from './leads/gather';
import { applyLearnings } from './learnings';
import { findMachineMade } from './machine-made';
import { applyRuleFiles } from './rule-files/apply';
import { readDiffs } from './shown-diffs';

/** 128 bits, so that an author cannot make two versions of a file share an id. */
const ID_LENGTH = 32;

/** Reads the change, and finds which of its files are sensitive, generated or on a risk path. */
export async function classifyFiles(setup: ReviewSetup): Promise<ReviewContext> {
  const { repository, layered, skills, models, profile, observe } = setup;
  const hasLockedSkill = skills.skills.some(({ kind, required }) => kind === 'model' && required === 'locked');
  const change = await readChange(repository, {
    sensitivePaths: layered.policy.sensitive_paths,
    sensitiveSources: hasLockedSkill ? layered.orgPolicy.sensitive_paths : undefined,
    exclude: layered.policy.exclude,
    ciSystemOf: setup.ciSystemOf,
    riskPaths: [...layered.policy.tiers.risk_paths, ...(profile ? profileRiskPaths(profile) : [])],
  });
  const warn = (message: string) => observe({ type: 'warning', message });
  const exposure = exposureWarning(layered);
  if (exposure && models) warn(exposure);
  // Without a model nothing would read them.
  const rules = await applyRuleFiles(models ? setup : {}, change, warn);
  const linted = await gatherLeads(setup, change);
  const leads = setup.leads ?? linted.leads;
  // People paste logs into issues.
  const issues = (setup.issues ?? []).flatMap(({ title, body }) => [title, body]).join('\n');
  (await secretsOfText(issues, setup.scanner)).forEach(setup.redactor.addFromChange);
  return {
    ...setup,
    ...rules,
    change: withCarryIds(rules.change, rules.ruleFiles, leads),
    leads,
    appliedLearnings: applyLearnings(setup.learnings ?? [], change),
    notes: [...(setup.notes ?? []), ...rules.notes, ...linted.notes],
    description: readableDescription(setup.description ?? ''),
  };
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
  readonly exclude?: readonly string[];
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
    carryId: (file) => contentIds.get(file) ?? contentIdOf(file),
    fileAt: (path) => byName.get(path),
    machineMade: (file) => machineMade.get(file) ?? {},
    isSensitive: (path) => isListed(path) && (!isListedByOrg || !isSourcePath(path) || isListedByOrg(path)),
    isExcluded: matcherFor(rules.exclude ?? []),
    isSteering: (path) => isSteering(path) || rules.ciSystemOf?.(path) !== undefined,
    riskOf: riskTest(rules.riskPaths, rules.ciSystemOf),
    shownDiff: shown,
    numberedDiff: (file) => shown(file).text,
  };
}
