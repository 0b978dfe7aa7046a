/**
 * A copy of the result with these findings, and the others of their rows, moved to `dismissed`. Its verdicts and
 * `comment.markdown` follow. A dismissal that matches no finding does nothing.
 */
declare function dismissFindings(result: CompletedResult, dismissals: readonly Dismissal[]): CompletedResult;
interface Dismissal {
    readonly fingerprint: string;
    /** As it was when the finding was dismissed. A dismissed suggestion never silences a blocker. */
    readonly severity: FindingResult['severity'];
    readonly by: string;
    readonly reason: string;
}
/** Checks parsed JSON from pragent or from the Go tool pergent, and gives it every field. Throws a `ResultError`. */
declare function parseResult(value: unknown): ReviewResult;
/** The message is one line that names the first wrong field. */
declare class ResultError extends Error {
    readonly name = "ResultError";
}
/** Exactly what pragent writes, as `result.schema.json` describes it. */
declare const resultSchema: ResultSchema;
interface ResultSchema {
    parse(value: unknown): ReviewResult;
    safeParse(value: unknown): {
        readonly success: true;
        readonly data: ReviewResult;
    } | {
        readonly success: false;
        readonly error: Error;
    };
}
/** The result as Markdown for a forge. Throws a `ResultError` for anything but a completed result. */
declare function renderComment(result: CompletedResult, options?: RenderOptions): string;
interface FileLines {
    /** The base for code that the change removes, else the head. */
    readonly commit: string;
    /** Not yet encoded for a URL. */
    readonly path: string;
    readonly line: number | null;
    readonly endLine: number | null;
}
interface RenderOptions {
    /** One that is not valid gives the default. */
    readonly layout?: Layout;
    /** Leaves out the Files list, and the checks that did not fail. */
    readonly short?: boolean;
    /** The comment shrinks to fit, and says what it left out. */
    readonly limit?: SizeLimit;
    /** Tells apart several comments on one pull request. */
    readonly commentId?: string;
    readonly showIds?: boolean;
    /** The URL that a finding's place links to. */
    readonly linkTo?: (lines: FileLines) => string;
    /** Markdown that closes a finding, such as a dismiss command. It is trusted, and not escaped. */
    readonly findingFooter?: (finding: FindingResult) => string;
    /** A last line such as `comment.findings_block`, which counts towards the limit. It is trusted, and not escaped. */
    readonly hiddenBlock?: string;
}
type FindingResult = SkillResult['findings'][number];
type SkillResult = CompletedResult['skills'][number];
declare const DEFAULT_LAYOUT: Layout;
/** Why `parseLayout` would fall back to the default, and the fix. */
declare function layoutProblem(entries: readonly string[]): string | undefined;
/** Reads entries such as `checks` and `findings:open`. A list that is not valid gives the default layout. */
declare const parseLayout: (entries: readonly string[]) => Layout;
type CompletedResult = Extract<ReviewResult, {
    status: 'completed';
}>;
type ErrorResult = Extract<ReviewResult, {
    status: 'error';
}>;
type Layout = readonly {
    readonly block: BlockName;
    readonly open: boolean;
}[];
type ReviewResult = {
    status: "completed";
    run_id: string;
    verdict: "no_blocking_issues" | "has_blocking_issues" | "failed" | "not_reviewed";
    tier: "trivial" | "lite" | "full" | "oversized" | null;
    tier_reason: string;
    cost_usd: number | null;
    started_at: string;
    finished_at: string;
    budget_seconds: number;
    skills: {
        name: string;
        model: string | null;
        verdict: "no_blocking_issues" | "has_blocking_issues" | "failed";
        confidence: number | null;
        confidence_reason: string;
        findings: {
            id: string;
            fingerprint: string;
            file: string;
            side: "base" | "head";
            line: number | null;
            end_line: number | null;
            severity: "blocking" | "suggestion";
            category: string;
            confidence: number;
            title: string;
            explanation: string;
            suggested_fix: string;
            suggestion: string;
            quote: string;
            verified: boolean | null;
            duplicate_of: string | null;
        }[];
        suppressed: {
            id: string;
            fingerprint: string;
            file: string;
            side: "base" | "head";
            line: number | null;
            end_line: number | null;
            severity: "blocking" | "suggestion";
            category: string;
            confidence: number;
            title: string;
            explanation: string;
            suggested_fix: string;
            suggestion: string;
            quote: string;
            verified: boolean | null;
            duplicate_of: string | null;
            reason: "quote_not_found" | "low_confidence" | "max_comments" | "refuted" | "repeated";
            detail: string;
        }[];
        dismissed: {
            id: string;
            fingerprint: string;
            file: string;
            side: "base" | "head";
            line: number | null;
            end_line: number | null;
            severity: "blocking" | "suggestion";
            category: string;
            confidence: number;
            title: string;
            explanation: string;
            suggested_fix: string;
            suggestion: string;
            quote: string;
            verified: boolean | null;
            duplicate_of: string | null;
            by: string;
            reason: string;
        }[];
        summaries: {
            batch: number;
            text: string;
        }[];
        checks: {
            batch: number;
            dropped: number;
            findings: number;
            checks: {
                section: string;
                name: string;
                status: "pass" | "fail" | "n/a";
                detail: string;
            }[];
        }[];
        files: {
            reviewed: string[];
            carried: string[];
            skipped: {
                path: string;
                rule: "deleted" | "binary" | "no content changes" | "lockfile" | "vendored" | "generated" | "out of scope" | "excluded by skill" | "sensitive" | "submodule";
            }[];
            not_reviewed: {
                path: string;
                cause: {
                    kind: "context_overflow" | "timeout" | "step_limit" | "no_answer" | "cancelled" | "opencode_error" | "exit_error" | "provider_error" | "budget_exceeded" | "too_large";
                    message: string;
                };
            }[];
        };
        failures: {
            files: string[];
            message: string;
            cause: {
                kind: "context_overflow" | "timeout" | "step_limit" | "no_answer" | "cancelled" | "opencode_error" | "exit_error" | "provider_error" | "budget_exceeded" | "too_large";
                message: string;
            };
        }[];
        notes: string[];
        batches: number;
        batches_finished: number;
        duration_seconds: number;
        tokens: {
            input: number;
            output: number;
            reasoning: number;
            cache_read: number;
            cache_write: number;
        };
    }[];
    notes: string[];
    override: {
        by: string;
        reason: string;
    } | null;
    comment: {
        markdown: string;
        findings_block: string;
    };
    schema_version: 1;
    pergent_version: string;
    pragent_version: string;
    base: string;
    head: string;
} | {
    status: "error";
    error: {
        code: "usage" | "checkout_missing" | "commit_missing" | "head_mismatch" | "diff_failed" | "skills_invalid" | "internal";
        message: string;
    };
    comment: {
        markdown: string;
    };
    schema_version: 1;
    pergent_version: string;
    pragent_version: string;
    base: string;
    head: string;
};
interface SizeLimit {
    readonly size: number;
    /** Characters are counted in UTF-16 units, which is never fewer than a forge counts. */
    readonly unit: 'bytes' | 'characters';
}
interface ForgePlugin {
    readonly name: string;
    /** Asked before the built-in forges. `undefined` when neither the URL nor the CI job is this forge's. */
    open(request: ForgeRequest): Forge | undefined | Promise<Forge | undefined>;
}
interface ForgeRequest {
    /** The value of `--pr`, if it was given. */
    readonly url: string | undefined;
    readonly env: Environment;
    readonly signal: AbortSignal;
    /** Call it with each credential that the forge uses, to keep it out of all output. */
    readonly addSecret: (secret: string) => void;
}
/** The default export of a module that the org policy lists under `plugins`. */
interface Plugin {
    readonly forges?: readonly ForgePlugin[];
    readonly sinks?: readonly Sink[];
    readonly enrichers?: readonly ProfileEnricher[];
}
type Profile = {
    readonly version: 1;
    readonly languages: {
        name: string;
        roots: string[];
        share?: number | undefined;
    }[];
    readonly build: {
        install?: string | undefined;
        test?: string | undefined;
        lint?: string | undefined;
        typecheck?: string | undefined;
    };
    readonly modules: {
        path: string;
        owners: string[];
        role?: string | undefined;
    }[];
    readonly conventions: Conventions;
    readonly risk_paths: string[];
    readonly existing_tooling: {
        linters: string[];
        sast: string[];
        ci?: string | string[] | undefined;
    };
    readonly generated_at?: string | undefined;
    readonly generator?: string | undefined;
};
/** Adds to the profile that `pragent init` is about to write. `paths` are the repository's files, from `root`. */
interface ProfileEnricher {
    readonly name: string;
    enrich(profile: Profile, context: {
        readonly root: string;
        readonly paths: readonly string[];
    }): Profile | Promise<Profile>;
}
interface Sink {
    readonly name: string;
    /** Gets each review's records once, already redacted. A failure is a warning, and never fails the review. */
    write(records: readonly ReviewRecord[], signal: AbortSignal): void | Promise<void>;
}
interface FindingRecord extends Origin {
    readonly type: 'finding';
    readonly schema_version: 1;
    readonly run_id: string;
    readonly skill: string;
    readonly fingerprint: string;
    readonly file: string;
    readonly line: number | null;
    readonly severity: Severity;
    readonly category: string;
    readonly confidence: number;
    readonly title: string;
    readonly verified: boolean | null;
    readonly fate: 'posted' | 'suppressed' | 'dismissed';
    /** Why it was suppressed or dismissed. */
    readonly reason: string | null;
}
/** What people did about a finding. */
interface OutcomeRecord extends Origin {
    readonly type: 'finding_outcome';
    readonly schema_version: 1;
    /** The review that raised the finding. Its skill, model and confidence are those of that review. */
    readonly run_id: string;
    /** The same however often, and by whichever job, this outcome is collected. */
    readonly outcome_id: string;
    readonly collected_at: string;
    readonly skill: string;
    /** `null` for the rules. */
    readonly model: string | null;
    readonly fingerprint: string;
    readonly severity: Severity;
    readonly confidence: number;
    readonly outcome: 'fixed' | 'thumbs_up' | 'resolved' | 'thumbs_down' | 'dismissed';
    readonly by: string | null;
}
type ReviewRecord = RunRecord | FindingRecord | OutcomeRecord;
interface RunRecord extends Origin {
    readonly type: 'run';
    readonly schema_version: 1;
    readonly run_id: string;
    readonly started_at: string;
    readonly base: string;
    readonly commit: string;
    readonly tier: Tier | null;
    readonly tier_reason: string;
    readonly analyzers: readonly string[];
    readonly tokens: RecordedTokens;
    readonly cost_usd: number | null;
    readonly latency_ms: number;
    readonly findings: {
        readonly total: number;
        readonly posted: number;
        readonly suppressed: number;
    };
    readonly verdict: Verdict;
    /** The cause of each failure. */
    readonly failures: readonly FailureKind[];
    readonly skills: readonly SkillSpending[];
    /** By skill. */
    readonly models: Readonly<Record<string, string>>;
    readonly pragent_version: string;
    readonly profile_hash: string | null;
}
/** The message is one line that names the request, the forge's answer and, where there is one, the fix. */
declare class ForgeError extends Error {
    readonly kind: ForgeErrorKind;
    readonly name = "ForgeError";
    constructor(kind: ForgeErrorKind, message: string, options?: ErrorOptions);
}
interface AccessCheck {
    /** Such as "set commit statuses". */
    readonly right: string;
    /** `unknown` when the forge tells only by trying. */
    readonly granted: boolean | 'unknown';
    readonly fix: string;
}
interface ChangeReader {
    /** Names the forge, repository and number, the same however the pull request was reached. */
    readonly key: string;
    readonly remote: GitRemote;
    readPullRequest(): Promise<PullRequest>;
    /** A page that shows these lines of a file at a commit. */
    linkTo(commit: string, path: string, line: number | null, endLine: number | null): string;
}
interface Comment {
    /** Unique among all of the pull request's comments, of both kinds. */
    readonly id: string;
    readonly kind: 'conversation' | 'inline';
    readonly author: Person;
    /** Whether the token's identity wrote it. Other people may still have edited it. */
    readonly isOwn: boolean;
    readonly edited: boolean;
    readonly body: string;
    readonly url: string;
}
interface CommitStatus {
    readonly name: string;
    readonly state: 'success' | 'failure' | 'error';
    /** The adapter shortens it to the forge's limit. */
    readonly description: string;
    readonly url: string;
}
/** A line of the diff, with its number on each side that has it: both, for an unchanged line. */
interface DiffPosition {
    readonly base?: number;
    readonly head?: number;
}
interface FeedbackReader {
    /** From every page, oldest first, without the forge's own system notes. */
    listComments(): Promise<readonly Comment[]>;
    listThreads(): Promise<readonly Thread[]>;
    /** Of every thread. Without it, dismissals and fixes are the only feedback. */
    listThreadFeedback?(): Promise<readonly ThreadFeedback[]>;
    /** Whether the person may push to the repository. When the forge leaves it in doubt, the answer is no. */
    canWrite(person: Person): Promise<boolean>;
    /** Who last added this label. */
    whoLabelled(label: string): Promise<Person | undefined>;
}
/** One pull request on one forge. Every method rejects with a `ForgeError`. */
interface Forge extends ChangeReader, FeedbackReader, Publisher {
}
type ForgeErrorKind = 'unauthorized' | 'forbidden' | 'not_found'
/** The forge understood the request, and will never accept it. */
 | 'rejected'
/** A network fault, a rate limit or a server error that outlasted the retries. */
 | 'unavailable';
/** One repository on one forge, as a token sees it. */
interface ForgeRepository {
    pullRequest(number: number): Forge;
    /** Writes nothing. `identity` is a login, or a description where the forge will not tell. */
    checkAccess(): Promise<{
        readonly identity: string;
        readonly checks: readonly AccessCheck[];
    }>;
}
interface ForgeTraits {
    readonly commentLimit: SizeLimit;
    /** Whether to set a commit status when the config does not say. */
    readonly statusByDefault: boolean;
    /** The info string of a fence that replaces the `lines` lines of an inline comment. Absent without one-click fixes. */
    readonly suggestionFence?: (lines: number) => string;
}
/** How git reaches the repository that the pull request targets. */
interface GitRemote {
    /** Always on the forge's configured origin, never taken from a reply. */
    readonly url: string;
    /** The value of the `Authorization` header. */
    readonly authorization?: string;
    /** Such as `refs/pull/7/head`, for a server that will not serve a commit by its id. */
    readonly headRef: string;
}
interface InlineDraft {
    readonly body: string;
    readonly path: string;
    /** Differs from `path` for a renamed file. */
    readonly basePath: string;
    /** Both in one hunk, and equal for a single line. A forge without ranges anchors at `end`. */
    readonly start: DiffPosition;
    readonly end: DiffPosition;
}
interface Person {
    /** Stays the same when the login is renamed. */
    readonly id: string;
    readonly login: string;
}
interface Publisher {
    readonly traits: ForgeTraits;
    /** When a reply is lost, looks for the comment before it sends it again. */
    createComment(body: string): Promise<Comment>;
    editComment(comment: Comment, body: string): Promise<void>;
    /**
     * Posts each draft at most once, with as few notifications as the forge allows, and never approves or rejects.
     * Resolves to the drafts that were refused: one bad position costs no other draft.
     */
    createThreads(pullRequest: PullRequest, drafts: readonly InlineDraft[]): Promise<readonly {
        readonly draft: InlineDraft;
        readonly reason: string;
    }[]>;
    editThread(thread: Thread, body: string): Promise<void>;
    /** Does nothing on a forge that has no way to do it. */
    setResolved(thread: Thread, resolved: boolean): Promise<void>;
    /** Changes nothing when the commit already has this very status. */
    ensureStatus(commit: string, status: CommitStatus): Promise<void>;
}
interface PullRequest {
    readonly title: string;
    readonly description: string;
    readonly author: Person;
    readonly state: 'open' | 'closed' | 'merged';
    readonly draft: boolean;
    readonly fromFork: boolean;
    readonly labels: readonly string[];
    readonly url: string;
    readonly headId: string;
    readonly targetBranch: string;
    /** The target branch's tip now. Its rules govern the review. */
    readonly targetId: string;
    /** The merge base that the forge's own diff starts from. */
    readonly baseId: string;
    readonly defaultBranch: string;
}
/** An inline comment that the token's identity started. */
interface Thread {
    readonly id: string;
    readonly body: string;
    readonly resolved: boolean;
    /** Whether anyone else has written in it. */
    readonly hasReplies: boolean;
}
type BlockName = "checks" | "findings" | "dismissed" | "files" | "summary";
type Environment = Readonly<Record<string, string | undefined>>;
/** The topics are the team's to choose, since only a model reads them. */
interface Conventions {
    /** Where each kind of document lives. */
    docs?: Record<string, string>;
    [topic: string]: string | Record<string, string> | undefined;
}
/** Which repository and pull request a review was of. */
interface Origin {
    readonly repo: string;
    readonly pr: number | null;
}
type Severity = 'blocking' | 'suggestion';
type Tier = "trivial" | "lite" | "full" | "oversized";
/** `in` counts every token of the prompts, of which `cached` were read from the cache and `cache_write` written. */
interface RecordedTokens {
    readonly in: number;
    readonly cached: number;
    readonly cache_write: number;
    readonly out: number;
}
type Verdict = SkillVerdict | 'not_reviewed';
type FailureKind = "context_overflow" | "timeout" | "step_limit" | "no_answer" | "cancelled" | "opencode_error" | "exit_error" | "provider_error" | "budget_exceeded" | "too_large";
/** One skill's share of a run. Triage is listed under that name. */
interface SkillSpending {
    readonly name: string;
    readonly model: string | null;
    readonly tokens: RecordedTokens;
    readonly cost_usd: number | null;
    readonly latency_ms: number;
    readonly failures: readonly FailureKind[];
}
/** What others did on a `Thread`. The token's own identity is never among them. */
interface ThreadFeedback {
    readonly body: string;
    /** Who reacted to its first comment. */
    readonly thumbsUp: readonly Person[];
    readonly thumbsDown: readonly Person[];
    readonly resolvedBy: Person | undefined;
}
type SkillVerdict = 'no_blocking_issues' | 'has_blocking_issues' | 'failed';
export { dismissFindings, Dismissal, parseResult, ResultError, resultSchema, ResultSchema, renderComment, FileLines, RenderOptions, FindingResult, SkillResult, DEFAULT_LAYOUT, layoutProblem, parseLayout, CompletedResult, ErrorResult, Layout, ReviewResult, SizeLimit, ForgePlugin, ForgeRequest, Plugin, Profile, ProfileEnricher, Sink, FindingRecord, OutcomeRecord, ReviewRecord, RunRecord, ForgeError, AccessCheck, ChangeReader, Comment, CommitStatus, DiffPosition, FeedbackReader, Forge, ForgeErrorKind, ForgeRepository, ForgeTraits, GitRemote, InlineDraft, Person, Publisher, PullRequest, Thread };
