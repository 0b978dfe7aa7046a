import { profileSchema, type Profile } from '@pragent/domain';
import type { ForgeType } from '../../forge';
import { scanBuild } from './build';
import { scanDocs } from './docs';
import { scanLanguages } from './languages';
import { scanOwnedModules } from './owners';
import { scanRiskPaths } from './risk-paths';
import type { Survey } from './survey';
import { scanTooling } from './tooling';

interface ScanContext {
  /** As the remote tells it. */
  readonly forge: ForgeType | undefined;
  readonly sizeOf: (path: string) => number;
  readonly warn: (message: string) => void;
}

/** The same files always give the same profile. Nothing in the repository is run. */
export async function scan(survey: Survey, { forge, sizeOf, warn }: ScanContext): Promise<Profile> {
  const tooling = await scanTooling(survey);
  const modules = await scanOwnedModules(survey, forge, warn);
  return profileSchema.parse({
    languages: scanLanguages(survey, sizeOf),
    build: await scanBuild(survey, tooling.linters),
    // A folder may have a name that the format refuses, such as `*`.
    modules: modules.filter((module) => profileSchema.safeParse({ modules: [module] }).success),
    conventions: { docs: scanDocs(survey) },
    risk_paths: scanRiskPaths(survey),
    existing_tooling: tooling,
  });
}
