import { baseName, globList, groupBy, isSupportingLanguage, languageOf, literalGlob } from '@pragent/domain';
import { foldersAbove, type RepoFiles } from './repo-files';

/** Words such as "session", "token" and "checkout" are left out: they too often mean something harmless. */
const GUARDS =
  'auth[nz]?|authkey|authenticat(?:ion|or)|authori[sz](?:ation|er)|oauth2?|oidc|saml|sso|\\w*jwt|rbac|acl|iam';
const SECRETS = 'crypto|encryption|secret(?:s|store)|credentials|passwords?|permissions|security';
const MONEY = 'billing|payments?|payouts?|ledger';

const RISKY_FILE = new RegExp(`(?:^|_)(?:${GUARDS}|${SECRETS}|${MONEY})(?:_|$)`);
const RISKY_FOLDER = new RegExp(`${RISKY_FILE.source}|^migrations?(?:_|$)|^(?:migrate|alembic)$`);
const DEPLOYMENT = /^(?:infra|infrastructure|terraform|deploy|k8s|kubernetes|helm|ansible)$/;
const SCHEMA = /(?:^|\/)(?:schema\.(?:sql|prisma)|db\/(?:schema\.rb|structure\.sql))$/;
const CONFIGURATION = /\.(?:ya?ml|json|xml|toml|rego|tfvars)$/;
const USER_INTERFACE = /\.(?:[jt]sx|vue|svelte|astro|d\.ts)$/;

/** A name such as `com/acme/payments` that covers much of a repository tells none of its changes apart. */
const MAX_SHARE = 0.25;
const ALWAYS_NARROW = 20;
const MAX_PATTERNS = 30;

const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[-. ]/g, '_')
    .toLowerCase();

function isLogic(path: string): boolean {
  const language = languageOf(path);
  return language !== undefined && (language === 'sql' || !isSupportingLanguage(language));
}

function riskyFolders({ product, code }: RepoFiles): string[] {
  const sizes = groupBy(code.flatMap(foldersAbove), (folder) => folder);
  const isNarrow = (folder: string) =>
    (sizes.get(folder)?.length ?? 0) <= Math.max(code.length * MAX_SHARE, ALWAYS_NARROW);
  const folders = [...new Set(product.flatMap(foldersAbove))];
  const risky = new Set(folders.filter((folder) => RISKY_FOLDER.test(wordsOf(baseName(folder))) && isNarrow(folder)));
  // Translations and fixtures are data too, so data counts only where it deploys something.
  const folderFor = (path: string) =>
    foldersAbove(path).find(
      (folder) =>
        (risky.has(folder) && isLogic(path)) ||
        (DEPLOYMENT.test(folder) && isNarrow(folder) && (CONFIGURATION.test(path) || languageOf(path))),
    );
  return [...groupBy(product, folderFor).keys()];
}

/** One pattern for many folders of one name, as Django's migrations are, unless it would reach tests or examples. */
function folderPatterns(folders: readonly string[], { paths }: RepoFiles): string[] {
  return [...groupBy(folders, baseName)].flatMap(([name, alike]) => {
    const isStray = (path: string) =>
      `/${path}`.includes(`/${name}/`) && !alike.some((folder) => path.startsWith(`${folder}/`));
    const patterns = alike.length > 2 && !paths.some(isStray) ? [`**/${literalGlob(name)}`] : alike.map(literalGlob);
    return patterns.map((pattern) => `${pattern}/**`);
  });
}

/** Each pattern matches code that exists. Each also sends a change to the costliest tier, so they are narrow. */
export function scanRiskPaths(repo: RepoFiles): string[] {
  const folders = riskyFolders(repo);
  const covered = new Set(folders);
  const rest = repo.product.filter((path) => !foldersAbove(path).some((folder) => covered.has(folder)));

  const terraform = groupBy(rest, (path) => (path.endsWith('.tf') ? (foldersAbove(path)[0] ?? '') : undefined));
  const isRisky = (path: string) =>
    SCHEMA.test(path) ||
    (isLogic(path) && !USER_INTERFACE.test(path) && RISKY_FILE.test(wordsOf(baseName(path).replace(/\.\w+$/, ''))));
  return [
    ...folderPatterns(folders, repo),
    ...[...terraform.keys()].map((folder) => (folder ? `${literalGlob(folder)}/**/*.tf` : '*.tf')),
    ...rest.filter((path) => !path.endsWith('.tf') && isRisky(path)).map(literalGlob),
  ]
    .filter((pattern) => globList.safeParse(pattern).success)
    .slice(0, MAX_PATTERNS)
    .sort();
}
