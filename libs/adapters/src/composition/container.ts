import { randomUUID } from 'node:crypto';
import type { BuiltInSink, Forges, Packages, Ports, Repositories } from '@pragent/application';
import {
  CHECKS,
  readVariable,
  TOOLS,
  type Clock,
  type Environment,
  type HarnessDescriptor,
  type RuleCheck,
  type SecretScanner,
  type Tool,
} from '@pragent/domain';
import { skillLoader } from '@pragent/skills';
import { Container, type ServiceIdentifier } from 'inversify';
import { disk, installedPackages } from '../disk/disk';
import { builtInForges } from '../forge/locate';
import { forgeSecrets } from '../forge/token';
import { gitRepositories } from '../git/repositories';
import { HARNESSES } from '../harness/harnesses';
import { modelSecrets } from '../harness/shared/model-connection';
import { SINKS } from '../sinks/sinks';
import { systemClock } from '../system/waiting';

const ENV: ServiceIdentifier<Environment> = Symbol('environment');
const REPOSITORIES: ServiceIdentifier<Repositories> = Symbol('repositories');
const FORGES: ServiceIdentifier<Forges> = Symbol('forges');
const PACKAGES: ServiceIdentifier<Packages> = Symbol('packages');
export const CLOCK: ServiceIdentifier<Clock> = Symbol('clock');
export const SCANNER: ServiceIdentifier<SecretScanner> = Symbol('secret scanner');

/** Each of these is bound many times, and the application gets the list. */
export const HARNESS: ServiceIdentifier<HarnessDescriptor> = Symbol('harness');
export const TOOL: ServiceIdentifier<Tool> = Symbol('tool');
export const CHECK: ServiceIdentifier<RuleCheck> = Symbol('check');
export const SINK: ServiceIdentifier<BuiltInSink> = Symbol('sink');

/** Binds every port to its adapter. `amend` may bind more, or rebind. Heavy adapters load at their first use. */
export function createPorts(env: Environment, amend?: (container: Container) => void): Ports {
  const container = new Container({ defaultScope: 'Singleton' });
  container.bind(ENV).toConstantValue(env);
  container.bind(CLOCK).toConstantValue(systemClock);
  container.bind(SCANNER).toConstantValue(secretScanner);
  container.bind(REPOSITORIES).toResolvedValue(gitRepositories, [ENV]);
  container.bind(FORGES).toResolvedValue(builtInForges, [ENV]);
  container.bind(PACKAGES).toResolvedValue(installedPackages, [ENV]);
  for (const harness of HARNESSES) container.bind(HARNESS).toConstantValue(harness);
  for (const tool of TOOLS) container.bind(TOOL).toConstantValue(tool);
  for (const check of CHECKS) container.bind(CHECK).toConstantValue(check);
  for (const sink of SINKS) container.bind(SINK).toConstantValue(sink);
  amend?.(container);

  return {
    newId: randomUUID,
    disk,
    skillLoader,
    clock: container.get(CLOCK),
    scanner: container.get(SCANNER),
    repositories: container.get(REPOSITORIES),
    forges: container.get(FORGES),
    packages: container.get(PACKAGES),
    harnesses: container.getAll(HARNESS),
    tools: container.getAll(TOOL),
    checks: container.getAll(CHECK),
    sinks: container.getAll(SINK),
  };
}

const secretScanner: SecretScanner = {
  scan: async (path, text) => (await import('../rules/secretlint-scanner')).secretlintScanner.scan(path, text),
};

/** Every credential that pragent can be given, in use or not. */
export function knownSecrets(env: Environment): string[] {
  const own = ['RESULT_TOKEN', 'STATE_KEY'].map((suffix) => readVariable(env, suffix));
  return [...modelSecrets(env), ...forgeSecrets(env), ...own.flatMap((variable) => variable?.value ?? [])];
}
