import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  messageOf,
  type Environment,
  type Harness,
  type RunFailure,
  type RunOutcome,
  type RunRequest,
  type Snapshot,
  type ToolDefinition,
} from '@pragent/domain';
import { removeOnExit } from '../../system/files';
import { once, unlessAborted } from '../../system/waiting';
import { exportSnapshot, type Export } from './export';
import { findOpencode, launch } from './process';
import { answerRule, Session, type SessionResult } from './session';
import { AGENT, counterpartsOf, environmentFor, ownSettings, type OwnSettings } from './settings';

interface OpencodeOptions {
  /** opencode finds its config and its sign-ins through this. */
  readonly env: Environment;
  /** As `provider/model`. It serves every run; without it, opencode's own default does. */
  readonly model?: string;
  readonly contextLimit?: number;
  /** The first of three waits, each twice the last. */
  readonly retryDelayMs: number;
}

/**
 * Runs the user's own opencode, one process a run. It never asks the meter, and its exports last until this process
 * ends, so it is not for a server. Throws a usage error when opencode is not installed.
 */
export function createOpencodeHarness({ env, model, contextLimit, retryDelayMs }: OpencodeOptions): Harness {
  const [program, own] = [findOpencode(env), ownSettings(env)];
  const root = once(async () => {
    // opencode's permissions compare real paths.
    const folder = await mkdtemp(join(await realpath(tmpdir()), 'pragent-opencode-'));
    removeOnExit(folder);
    return folder;
  });
  const newFolder = async (purpose: string) => mkdtemp(join(await root(), `${purpose}-`));

  const exports = new WeakMap<Snapshot, Promise<Export>>();
  function exportOf(snapshot: Snapshot): Promise<Export> {
    const exported = exports.get(snapshot) ?? newFolder('export').then((folder) => exportSnapshot(snapshot, folder));
    exports.set(snapshot, exported);
    return exported;
  }

  return {
    describe: () => ({ contextWindow: contextLimit, billsCacheWrites: false }),
    run: (request) => runOpencode(request, { program, own, model, retryDelayMs, newFolder, exportOf }),
  };
}

interface Installation extends Pick<OpencodeOptions, 'model' | 'retryDelayMs'> {
  readonly program: string;
  readonly own: OwnSettings;
  readonly newFolder: (purpose: string) => Promise<string>;
  readonly exportOf: (snapshot: Snapshot) => Promise<Export>;
}

async function runOpencode<Answer>(
  request: RunRequest<Answer>,
  installation: Installation,
): Promise<RunOutcome<Answer>> {
  const session = new Session(request, installation.retryDelayMs);
  try {
    const folder = await installation.newFolder('run');
    const result = await converse(request, session, folder, installation).finally(() =>
      rm(folder, { recursive: true, force: true, maxRetries: 3 }),
    );
    return { ...result, transcript: session.records };
  } catch (error) {
    const failure: RunFailure = request.signal.aborted
      ? { kind: 'aborted' }
      : { kind: 'exit_error', stderr: messageOf(error) };
    return { ok: false, failure, transcript: session.records };
  }
}

async function converse<Answer>(
  { system, shared, task, answer, exploration, signal, onEvent }: RunRequest<Answer>,
  session: Session<Answer>,
  folder: string,
  { program, own, model, exportOf }: Installation,
): Promise<SessionResult<Answer>> {
  const tools = counterpartsOf(exploration?.tools ?? []);
  const exported =
    exploration && tools.length > 0 ? await unlessAborted(exportOf(exploration.snapshot), signal) : undefined;
  const [cwd, systemPromptFile] = [exported?.head ?? folder, join(folder, 'system.md')];
  const env = environmentFor(own, { cwd, database: join(folder, 'sessions.db'), systemPromptFile, tools, exported });
  await writeFile(systemPromptFile, system);

  let message = [shared, task, exported && toolsSection(tools, exported), answerSection(answer)]
    .filter(Boolean)
    .join('\n\n');
  session.records.push({ type: 'prompt', model, system, message });
  onEvent({ type: 'step', step: 1 });
  for (;;) {
    signal.throwIfAborted();
    // Without a title, opencode would pay the model for one.
    const place = session.id === undefined ? '--title=pragent' : `--session=${session.id}`;
    const args = ['run', '--format=json', `--agent=${AGENT}`, place, ...(model ? [`--model=${model}`] : [])];
    const exit = await launch({ program, args, cwd, env, message, signal }, (line) => session.read(line));
    const next = session.afterExit(exit);
    if ('ok' in next) return next;
    await sleep(next.delayMs, undefined, { signal });
    message = next.message;
  }
}

// The review's prompts name pragent's tools. These say what stands in for them.

const answerSection = (form: ToolDefinition): string => `# How to answer in this run

${answerRule(form)} They follow this JSON Schema:

${JSON.stringify(form.parameters)}`;

const toolsSection = (tools: readonly string[], { diffs }: Export): string => `# Your tools in this run

They are ${tools.join(', ')}, whatever other names were given above. The working directory holds the repository as the \
change leaves it, without symbolic links, binary files, ignore lists, and instructions or settings for agents. In place \
of read_diff, and to see what a file held before, read ${diffs}/PATH.diff, where PATH is the changed file's path. In \
your answer, give paths from the repository's root.`;
