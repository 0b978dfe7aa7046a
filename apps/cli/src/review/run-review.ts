import { chooseSkills, createReviewer, debugFiles, openCheckout, readRunSettings, workTree } from '@pragent/adapters';
import { anAmount, fails, readPolicy, readSetting, readVariable, type ReviewObserver } from '@pragent/domain';
import { EXIT } from '../exit-codes';
import type { Invocation } from '../invocation';
import { showProgress } from '../terminal/progress';
import { version } from '../version';
import type { ReviewFlags } from './flags';
import { chooseFormat, formatDryRun, formatReview } from './formats';
import { runModelTest } from './run-model-test';

export async function runReview(flags: ReviewFlags, invocation: Invocation): Promise<number> {
  const { env, log, print, redactor, signal } = invocation;
  const settings = readRunSettings(flags, env);
  const maxCost = readSetting('max-cost', flags.maxCost, env, anAmount);
  const format = chooseFormat(flags, invocation);
  if (flags.maxTokens !== undefined || readVariable(env, 'MAX_TOKENS')) {
    log.warn("--max-tokens and its variable are ignored. To give the model's window, use --context-limit.");
  }
  if (flags.test) return runModelTest(settings, invocation);

  const checkout = await openCheckout(flags.repoPath ?? '.', env);
  const trustedFiles = workTree(checkout.root);
  const configured = await readPolicy(trustedFiles);
  const policy = { ...configured, max_cost_usd: maxCost ?? configured.max_cost_usd };
  const repository = await checkout.openChange({
    base: flags.base ?? flags.baseBranch,
    head: flags.head,
    uncommitted: flags.uncommitted ?? false,
    signal,
  });

  const progress = showProgress(log);
  try {
    const named = { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] };
    const chosen = await chooseSkills(named, settings, env, log.warn);
    const job = { ...chosen, repository, trustedFiles, observe: withDebugFiles(progress.observe, invocation) };
    const reviewer = createReviewer({ settings, policy, version, redactor, signal });
    if (flags.dryRun) {
      await print(formatDryRun(redactor.deep(await reviewer.dryRun(job)), format, invocation));
      return EXIT.done;
    }

    const review = await reviewer.review(job).finally(progress.stop);
    await print(formatReview(review, format, policy, invocation));
    if (review.files.length === 0 && !flags.uncommitted && !signal.aborted) {
      const fix = (await checkout.hasUncommittedWork()) ? '--uncommitted for the work tree' : '--base, such as HEAD~1';
      log.info(`No commit differs from ${repository.baseName}. Pass ${fix}.`);
    }
    return fails(review, flags.failOn) ? EXIT.failOn : EXIT.done;
  } finally {
    await repository.close();
  }
}

function withDebugFiles(observe: ReviewObserver, { env, redactor, log }: Invocation): ReviewObserver {
  const path = readVariable(env, 'DEBUG_OUTPUT')?.value;
  if (path === undefined) return observe;
  const write = debugFiles(path, redactor, log.info);
  return (event) => {
    observe(event);
    write(event);
  };
}
