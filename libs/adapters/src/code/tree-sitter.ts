import { hash } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import {
  duration,
  extensionOf,
  languageOf,
  LIMITS,
  megabytes,
  messageOf,
  type CodeParser,
  type OutlineResult,
} from '@pragent/domain';
import { GRAMMARS, type GrammarName } from './grammars';
import type { ParseJob } from './worker';

/** WebAssembly gives no memory back until its thread ends, but a busy server should not start one for each review. */
const IDLE_MILLISECONDS = 15_000;
/** A server meets the same files again, at each push and in each pull request against one base. */
const KEPT_LENGTH = 4_000_000;
const SIGNS_OF_CPP = /^[ \t]*(?:class|namespace|template|using)\b[^\n]*[<{:;]|^[ \t]*(?:public|private):/m;

function grammarFor(path: string, text: string): GrammarName | undefined {
  const extension = extensionOf(path);
  if (extension === 'tsx') return 'tsx';
  if (extension === 'h' && SIGNS_OF_CPP.test(text)) return 'cpp';
  const language = languageOf(path) ?? '';
  if (language === 'csharp') return 'c_sharp';
  return language in GRAMMARS ? (language as GrammarName) : undefined;
}

/** tree-sitter aborts when its memory is used up, with a message for its own developers. */
const whyStopped = (error: unknown) =>
  error instanceof Error && error.name === 'RuntimeError' ? 'the parser ran out of memory' : messageOf(error);

/** Parses one file at a time on a thread of its own, which is ended when a file takes too long. */
export function treeSitter(milliseconds: number = LIMITS.parseMilliseconds): CodeParser {
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  const kept = new Map<string, OutlineResult>();
  let keptLength = 0;

  function keep(key: string, result: OutlineResult): OutlineResult {
    if (result.kind !== 'outline') return result;
    if ((keptLength += result.code.length) > KEPT_LENGTH) {
      kept.clear();
      keptLength = result.code.length;
    }
    kept.set(key, result);
    return result;
  }

  function stop(): void {
    void worker?.terminate();
    worker = undefined;
  }

  async function parse(job: ParseJob): Promise<OutlineResult> {
    clearTimeout(idle);
    const signal = AbortSignal.timeout(milliseconds);
    try {
      worker ??= new Worker(new URL(import.meta.resolve('../code/worker.js')), { execArgv: [], env: {} });
      worker.ref();
      worker.postMessage(job);
      const [result] = (await once(worker, 'message', { signal })) as [OutlineResult];
      worker.unref();
      idle = setTimeout(stop, IDLE_MILLISECONDS).unref();
      return result;
    } catch (error) {
      stop();
      return {
        kind: 'failed',
        reason: signal.aborted ? `it took over ${duration(milliseconds)}` : whyStopped(error),
      };
    }
  }

  return {
    async outline(path, text) {
      const limit = LIMITS.parsedFileLength;
      const grammar = grammarFor(path, text.slice(0, limit));
      if (!grammar) return { kind: 'no_grammar' };
      if (text.length > limit) return { kind: 'unfit', reason: `it is over ${megabytes(limit)}` };
      const key = `${grammar} ${hash('sha256', text)}`;
      const result = queue.then(async () => kept.get(key) ?? keep(key, await parse({ grammar, text })));
      queue = result;
      return result;
    },
  };
}
