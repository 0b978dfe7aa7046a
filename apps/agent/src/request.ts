import type { PreparedSource } from '@pragent/application';
import {
  readSetting,
  readVariable,
  ReviewError,
  trueOrFalse,
  wholeNumber,
  type Environment,
  type SizeLimit,
} from '@pragent/domain';
import type { AgentFlags } from './flags';

export const isCommitId = (text = ''): boolean => /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(text);

function commitId(flag: string, given: string | undefined): string {
  if (given !== undefined && isCommitId(given)) return given;
  const problem = given === undefined ? `${flag} is required` : `${flag}=${JSON.stringify(given)} is not a commit id`;
  throw new ReviewError('usage', `${problem}; give all 40 or 64 lowercase hex digits, as git rev-parse prints them`);
}

export function commentLimit({ maxCommentSize }: AgentFlags, env: Environment): SizeLimit | undefined {
  const size = readSetting('max-comment-size', maxCommentSize, env, wholeNumber(0));
  return size ? { size, unit: 'bytes' } : undefined;
}

export function requestOf(flags: AgentFlags, env: Environment): Omit<PreparedSource, 'signal' | 'log'> {
  const named = { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] };
  if (flags.repoPath === undefined) throw new ReviewError('usage', '--repo-path is required; give the top of a clone');
  if (named.skills.length + named.folders.length === 0) {
    throw new ReviewError('usage', 'no skill is named; pass --skills-dir, or --skill code-review');
  }
  return {
    kind: 'prepared',
    path: flags.repoPath,
    base: commitId('--base', flags.base),
    head: commitId('--head', flags.head),
    named,
    instructions: flags.instructions,
    previous: flags.previous,
    carried: flags.carried,
    dismissals: flags.dismissals ?? readVariable(env, 'DISMISSALS')?.value,
    changeDescription: flags.changeDescription ?? readVariable(env, 'CHANGE_DESCRIPTION')?.value,
    scrubInstructions:
      readSetting('scrub-instructions', flags.scrubInstructions?.toString(), env, trueOrFalse) ?? false,
    limit: commentLimit(flags, env),
  };
}
