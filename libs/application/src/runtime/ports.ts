import type {
  Bundle,
  Checkout,
  CommitHistory,
  CommitRange,
  Disk,
  Environment,
  EvalCase,
  ForgeRepository,
  GitRemote,
  HarnessDescriptor,
  JournalRun,
  OpenRepository,
  Person,
  Profile,
  PullRequest,
  PullRequestRepository,
  Redactor,
  ReviewRecord,
  ReviewSetup,
  RunRecord,
  SkillLoader,
  SkillLoaderOptions,
  Variable,
  WaiverRecord,
} from '@pragent/domain';

/** Opens repositories. Nothing here writes to a checkout. */
export interface Repositories {
  /** The one that holds the folder. */
  openCheckout(path: string): Promise<Checkout>;
  /** Two commits of a checkout that someone else prepared, whose HEAD is `head`. It fetches nothing. */
  openPrepared(source: Record<'path' | 'base' | 'head', string> & { signal: AbortSignal }): Promise<OpenRepository>;
  /** Fetches the commits, apart from those that `checkoutPath` can lend. A lease has them all. */
  openPullRequest(
    source: PullRequestFetch & { checkoutPath?: string; isLease?: boolean },
  ): Promise<PullRequestRepository>;
  /** Its name and its tip. It fetches nothing. */
  findDefaultBranch(remote: GitRemote, signal: AbortSignal): Promise<{ readonly name: string; readonly id: string }>;
  /** With `clone`, a range of commits comes from there, and not from its address. */
  openCase(change: EvalCase['change'], clone: string | undefined, signal: AbortSignal): Promise<OpenRepository>;
  /** Rejects if the folder has no clone of the range's repository. */
  findClone(range: CommitRange, clones: string): Promise<string>;
  /** Whether the folder is in a clone that has both commits. */
  holdsRange(path: string, range: CommitRange, signal: AbortSignal): Promise<boolean>;
  /** That of the clone that holds the folder. */
  openHistory(path: string, signal: AbortSignal): Promise<CommitHistory>;
  /** The top of the work tree that holds the path. Git does not open it. */
  checkoutRoot(path: string): Promise<string | undefined>;
  /** These three never reject. */
  commitsSince(root: string, profile: Profile): Promise<number | undefined>;
  originUrl(root: string): Promise<string | undefined>;
  gitVersion(): Promise<string | undefined>;
}

export interface PullRequestFetch extends Pick<PullRequest, 'baseId' | 'headId' | 'targetId' | 'targetBranch'> {
  readonly remote: GitRemote;
  readonly signal: AbortSignal;
}

export interface CacheLease {
  /** A bare `NAME.git` that holds the three snapshots, without their history. */
  readonly path: string;
  /** Never rejects, and is safe to repeat. */
  release(): Promise<void>;
}

/** A repository on a built-in forge, with the token that may be sent there. */
export interface ForgeLocation {
  readonly type: string;
  readonly webUrl: string;
  readonly repo: string;
  readonly token: Variable | undefined;
  /** One line for the user. */
  readonly whyNoToken: string;
  /** With `repo`, to that repository of the same forge. */
  connect(options: { retryDelayMs: number; signal: AbortSignal; repo?: string }): Promise<ForgeRepository>;
}

export interface PullRequestLocation extends ForgeLocation {
  readonly number: number;
  /** In a job of a merge queue or a merge train: the commit that it tries. */
  readonly groupCommit?: string;
  /** In a job that a comment started. */
  readonly comment?: JobComment;
}

export interface JobComment {
  /** Absent unless it was just written. */
  readonly id?: string;
  readonly body: string;
  /** What an edit replaced. */
  readonly replaced?: string;
  /** Who wrote, edited or deleted it. */
  readonly sender?: Person;
}

export type CodeOwnersSyntax = 'gitignore' | 'sections' | 'expressions';

/** The part of a forge's descriptor that the use cases read. */
export interface KnownForge {
  /** As in `--platform` and the server's config. */
  readonly type: string;
  /** What `pragent init` looks for, and the recipe that it prints. */
  readonly init: {
    readonly ciName: string;
    /** These are risk paths too. */
    readonly ciFiles: RegExp;
    /** Its CI files often remain for a mirror, so those of other forges count first. */
    readonly isCommonMirror?: boolean;
    readonly ownFolder: RegExp;
    /** It is given the text of the repository's CI files. */
    readonly recipe: (definitions: string) => Promise<string>;
    /** The paths are in the order in which the forge looks. */
    readonly codeOwners?: { readonly paths: readonly string[]; readonly syntax: CodeOwnersSyntax };
  };
}

/** Asks no server. `platform` overrides the type of forge that an address or a CI system suggests. */
export interface Forges {
  readonly all: readonly KnownForge[];
  /** The name of the CI system that runs this process. */
  detectCi(): string | undefined;
  /** Whether the CI job is a merge group's, and what to do if its system keeps the usual secrets from it. */
  describeJob(): Promise<{ readonly isForGroup?: boolean; readonly howToGetSecrets?: string }>;
  /** At `url`, else that of the CI job. */
  locatePullRequest(clues: { url?: string; platform?: string }): Promise<PullRequestLocation>;
  /** That of the CI job, else of a git remote. */
  locateRepository(clues: { remoteUrl?: string; platform?: string }): ForgeLocation | undefined;
}

/** What npm has installed. */
export interface Packages {
  /** The operator's module folders: from `folder` up, then from pragent's own, then those of NODE_PATH. */
  searchPath(folder: string | undefined): string[];
  /** A module's file: from `folder`, or for a package also beside pragent, as after a global install. */
  locate(name: string, folder: string): string | undefined;
  load(path: string): Promise<{ default?: unknown }>;
}

/** The files of a clone, by their paths from its root. No link at a path is followed. */
export interface Clone {
  readonly hasWorkTree: boolean;
  /** That of the branch's remote, else origin's. */
  remoteUrl(): Promise<string | undefined>;
  isIgnored(path: string): Promise<boolean>;
  /** Absent if nothing is there. */
  stat(path: string): { readonly size: number; isDirectory(): boolean } | undefined;
  /** Rejects if the file exists. */
  create(path: string, text: string): Promise<void>;
  /** Makes the folder too. A failure leaves the old file whole. */
  replace(path: string, text: string): Promise<void>;
}

/** What only `init` needs. */
export interface InitPort {
  readonly openClone: (path: string) => Promise<Clone>;
  /** A file of examples/ci. */
  readonly exampleRecipe: (file: string) => Promise<string>;
  /** Stops synchronous work when the time is up, and then gives nothing. */
  readonly withinTime: <Result>(milliseconds: number, work: () => Result) => Result | undefined;
}

/** Where reviews are recorded. */
export interface RunHistory {
  readonly folder: string;
  /** How long a bundle is kept. With 0, none is written. */
  readonly keepDays: number;
}

export interface Recording {
  readonly records: readonly (ReviewRecord | WaiverRecord)[];
  /** Absent when only feedback was collected. Its runs are not redacted. */
  readonly review?: { readonly run: RunRecord; readonly runs: readonly JournalRun[]; readonly bundle: () => Bundle };
  /** In place of `review`, for an answer to a person. */
  readonly reply?: { readonly run: RunRecord; readonly runs: readonly JournalRun[] };
  readonly history: RunHistory | undefined;
  readonly providerOf: (model: string) => string | undefined;
  readonly idOf: (model: string) => string;
  readonly env: Environment;
  readonly redactor: Redactor;
}

/** Unlike a plugin's sink, it sees more than the records. It does nothing unless it is set up. */
export interface BuiltInSink {
  readonly name: string;
  write(recording: Recording, signal: AbortSignal): void | Promise<void>;
}

/** All that the use cases reach the world through. None keeps anything of a review. */
export interface Ports extends Pick<ReviewSetup, 'clock' | 'scanner' | 'parser' | 'tools' | 'checks'> {
  readonly newId: () => string;
  readonly disk: Disk;
  readonly repositories: Repositories;
  readonly forges: Forges;
  readonly packages: Packages;
  readonly init: InitPort;
  readonly skillLoader: (options: SkillLoaderOptions) => SkillLoader;
  /** The first is the default. */
  readonly harnesses: readonly HarnessDescriptor[];
  readonly sinks: readonly BuiltInSink[];
}
