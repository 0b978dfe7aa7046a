import { setMaxListeners } from 'node:events';
import { runAgentLoop, type AgentContext, type StreamFn } from '@mariozechner/pi-agent-core';
import { createAssistantMessageEventStream, fauxAssistantMessage, type UserMessage } from '@mariozechner/pi-ai';
import { messageOf, type RunOutcome, type RunRequest, type ToolReply } from '@pragent/domain';
import { isFetchWatched } from '../shared/watch-fetch';
import { Conversation } from './conversation';
import type { ModelTarget, PiOptions } from './target';

/** With pi's `AgentTool` in its place, the compiler spends seconds comparing the two through TypeBox. */
type LoopTool = NonNullable<AgentContext['tools']>[number];

const ANY_OBJECT = { type: 'object' };

const userMessage = (...texts: string[]): UserMessage => ({
  role: 'user',
  content: texts.filter((text) => text.trim() !== '').map((text) => ({ type: 'text', text })),
  timestamp: 0,
});

/** The loop would coerce arguments to fit a schema, so it is shown none. The model gets the real definitions. */
const loopTool = (name: string, call: (args: unknown) => Promise<ToolReply>): LoopTool => ({
  name,
  label: name,
  description: name,
  parameters: ANY_OBJECT,
  async execute(_id, args) {
    const { text, isError } = await call(args);
    if (isError) throw new Error(text);
    return { content: [{ type: 'text', text }], details: undefined };
  },
});

async function runLoop<Answer>(request: RunRequest<Answer>, target: ModelTarget, conversation: Conversation<Answer>) {
  const tools = [
    ...request.tools.map((tool) => loopTool(tool.name, (args) => conversation.callTool(tool, args))),
    // A good answer ends the run before any tool is called.
    loopTool(request.answer.name, () => Promise.resolve({ text: conversation.repairRequest ?? '', isError: true })),
  ];
  const nextMessage: StreamFn = async (_model, { messages }) => {
    const events = createAssistantMessageEventStream();
    // An aborted message is the one way to leave the loop without running the calls of a turn.
    events.end((await conversation.nextMessage(messages)) ?? fauxAssistantMessage([], { stopReason: 'aborted' }));
    return events;
  };
  await runAgentLoop(
    [userMessage(request.shared, request.task)],
    { systemPrompt: request.system, messages: [], tools },
    {
      model: target.model,
      convertToLlm: (messages) => messages,
      // Asked only after a message without calls, which was therefore a wrong answer.
      getFollowUpMessages: () => Promise.resolve([userMessage(conversation.repairRequest ?? '')]),
    },
    () => undefined,
    request.signal,
    nextMessage,
  );
}

export async function runAgent<Answer>(
  request: RunRequest<Answer>,
  target: ModelTarget,
  options: PiOptions,
): Promise<RunOutcome<Answer>> {
  const conversation = new Conversation(request, target, options);
  const { transcript } = conversation;
  // Each call in flight listens, and a model may make dozens at once.
  setMaxListeners(0, request.signal);
  try {
    if (!(await isFetchWatched())) {
      throw new Error('Responses cannot be checked: set globalThis.fetch = watchedFetch(globalThis.fetch) first.');
    }
    await runLoop(request, target, conversation);
    if (!conversation.result) throw new Error('The agent loop ended without a result.');
    return { ...conversation.result, transcript };
  } catch (error) {
    return { ok: false, failure: { kind: 'provider_error', detail: messageOf(error), attempts: 0 }, transcript };
  }
}
