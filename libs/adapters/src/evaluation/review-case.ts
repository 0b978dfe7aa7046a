import { readConfig, readProfile, type EvalCase, type Layer, type Review } from '@pragent/domain';
import { diskFiles, treeFiles, type SkillChoice } from '@pragent/skills';
import type { OpenRepository } from '../git';
import { chooseSkills } from '../wiring/choose-skills';
import { policyOf, type OrgPolicy } from '../wiring/operator';
import { warnerOf, type Runtime } from '../wiring/runtime';
import { runReview } from '../wiring/use-cases';

/** Cases may come from anyone. Theirs is not to load what is installed here, or to decide what may be spent. */
const OPERATORS_KEYS = /^(?:skills\.packages|max_cost_usd|prices\..*)$/s;

export interface Reviewer {
  readonly named: SkillChoice;
  readonly org: OrgPolicy | undefined;
}

/** Under the rules in the case's own base, as a pull request is under those of its target branch. */
export async function reviewCase(
  { name, description }: EvalCase,
  repository: OpenRepository,
  { named, org }: Reviewer,
  runtime: Runtime,
): Promise<Review> {
  const { base } = repository;
  const config = await readConfig(base);
  const layered = policyOf(runtime.operator, org, config && confined(config, name, runtime));
  const own = { files: treeFiles(base), root: '' };
  const skills = await chooseSkills({ named, layered, org, operatorFiles: diskFiles, repository: own }, runtime);
  const profile = await readProfile(base);
  return runReview({ repository, layered, skills, profile, description, instructions: base }, runtime);
}

function confined({ name, values }: Layer, caseName: string, runtime: Runtime): Layer {
  const refused = Object.keys(values).filter((key) => OPERATORS_KEYS.test(key));
  if (refused.length > 0) {
    warnerOf(runtime)(`${caseName}: a case's ${name} cannot set ${refused.join(', ')}; use --org-policy.`);
  }
  return { name, values: Object.fromEntries(Object.entries(values).filter(([key]) => !refused.includes(key))) };
}
