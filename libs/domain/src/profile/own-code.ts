import { languageOf } from '../change/languages';
import { isVendored } from '../change/skip-rules';

const ASIDE =
  /(?:^|\/)(?:\.[^/]+|docs?|documentation|testdata|_*fixtures?_*)\/|^(?:(?!src\/)[^/]+\/){0,2}(?:_?examples?|samples?|demos?)\//i;
const TOOLING_OR_OUTPUT =
  /(?:^|\/)\.[^/]+$|\.(?:config|min)\.\w+$|[.-]bundle\.js$|\.gradle(?:\.kts)?$|(?:^|\/)(?:jenkinsfile|mvnw\.cmd|gradlew\.bat)$/i;

/** Nearly every repository has a little of these, so one more says nothing about the project. */
const SUPPORTING = ['batch', 'cmake', 'css', 'dockerfile', 'html', 'make', 'nix', 'powershell', 'shell', 'sql'];

export const isSupportingLanguage = (language: string): boolean => SUPPORTING.includes(language);

/** Vendored code, documentation, examples, fixtures and hidden folders. Java's `com/example/` is none of them. */
export const isAside = (path: string): boolean => isVendored(path) || ASIDE.test(path);

/** The scan and the warning both count by this, so that a refresh always ends the warning. */
export const ownLanguageOf = (path: string): string | undefined =>
  isAside(path) || TOOLING_OR_OUTPUT.test(path) ? undefined : languageOf(path);
