import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type RunFailure, type RunOutcome, type RunRequest, type Snapshot } from '@pragent/domain';
import { unlessAborted } from '../pi/unless-aborted';
import type { Export } from './export';
import { launch } from './process';
import { Session, type Result } from './session';
import { AGENT, counterpartsOf, environmentFor, type OwnSettings } from './settings';
import { answerSection, toolsSection } from './wording';

export interface Installation {
  readonly program: string;
  readonly own: OwnSettings;
  readonly model: string | undefined;
  readonly retryDelayMs: number;
  readonly newFolder: (purpose: string) => Promise<string>;
  readonly exportOf: (snapshot: Snapshot) => Promise<Export>;
}

export async function runOpencode<Answer>(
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
): Promise<Result<Answer>> {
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
