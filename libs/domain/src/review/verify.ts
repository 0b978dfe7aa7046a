import { rejectedClaimsSection } from '../agent/prompts/history';
import { briefing, diffBlock, sections } from '../agent/prompts/prefix';
import { VERIFICATION_SYSTEM_PROMPT, verificationTask } from '../agent/prompts/verification';
import { verificationForm } from '../agent/runs/answers';
import type { ModelTry } from '../agent/runs/fallback';
import { pieceOf, split, type Piece } from '../model/batch';
import { blocks, stands, type Candidate, type Recalled } from '../model/candidate';
import type { Grounded, Merged } from './candidates';
import type { ReviewContext } from './context';
import { usesModel, type ModelPlan } from './plan';
import { capacityOf, type RunContext } from './run-batches';

const TOOL_BUDGET = 20;
/** The verifier needs the hunks near the finding, and can read the rest. */
const DIFF_SHARE_OF_BATCH = 1 / 5;

interface Verification {
  readonly candidate: Candidate;
  readonly tries: readonly ModelTry[];
  readonly note?: string;
}

/** Has each blocker that a model reported checked, unless an earlier review has settled it. */
export const verifyBlockers = (outcomes: readonly Merged[], context: RunContext): Promise<Grounded[]> =>
  Promise.all(outcomes.map((outcome) => verifySkill(outcome, context)));

const isSettled = (candidate: Candidate | Recalled) => 'fate' in candidate && candidate.fate !== 'recheck';

async function verifySkill(outcome: Merged, context: RunContext): Promise<Grounded> {
  const { plan, candidates, successors } = outcome;
  if (!usesModel(plan)) return outcome;
  const start = context.clock.now();
  const check = async (candidate: Candidate): Promise<Verification> =>
    stands(candidate) && blocks(candidate) && !isSettled(candidate)
      ? verify(candidate, plan, context)
      : { candidate, tries: [] };

  const checked = candidates.map(async (candidate) => {
    const first = await check(candidate);
    const successor = stands(first.candidate) ? undefined : successors.get(candidate.fingerprint ?? '');
    return successor ? [first, await check(successor)] : [first];
  });
  const verifications = (await Promise.all(checked)).flat();
  return {
    ...outcome,
    candidates: verifications.map(({ candidate }) => candidate),
    notes: [...verifications.flatMap(({ note }) => note ?? []), ...outcome.notes],
    tries: [outcome, ...verifications].flatMap(({ tries }) => tries),
    durationSeconds: outcome.durationSeconds + (context.clock.now() - start) / 1000,
  };
}

/** A fresh run, which knows neither the reviewer's reasoning nor the author's description. */
async function verify(
  candidate: Candidate,
  { skill, model, fallback, effort, memory }: ModelPlan,
  context: RunContext,
): Promise<Verification> {
  const { finding } = candidate;
  const result = await context.runner.run({
    skill: skill.name,
    label: `${skill.name} verify`,
    phase: 'verification',
    order: 0,
    model,
    fallback,
    effort,
    answer: verificationForm(),
    exploration: { tools: context.tools.map(({ name }) => name), toolBudget: TOOL_BUDGET },
    prompt(reader) {
      const capacity = capacityOf(reader);
      const piece = diffAround(candidate, context, capacity * DIFF_SHARE_OF_BATCH);
      return {
        system: VERIFICATION_SYSTEM_PROMPT,
        shared: sections(
          briefing(context.change, context.instructions, capacity),
          piece && sections('# The diff that the claim is about', diffBlock([piece])),
        ),
        task: sections(
          rejectedClaimsSection(memory.rejections, finding.file),
          verificationTask(finding, skill, context.layered.policy.language),
        ),
      };
    },
  });

  const { tries } = result;
  const marked = (verified: boolean) => ({ ...candidate, finding: { ...finding, verified } });
  if (!result.ok) {
    return { tries, candidate: marked(false), note: `"${finding.title}" stands unverified. ${result.cause.message}` };
  }
  if (result.answer.real) return { tries, candidate: marked(true) };
  return { tries, candidate: { ...marked(false), suppression: { reason: 'refuted', detail: result.answer.reason } } };
}

function diffAround({ finding }: Candidate, { change }: ReviewContext, tokens: number): Piece | undefined {
  const file = change.fileAt(finding.file);
  if (file?.diff.kind !== 'text' || change.isSensitive(file.path)) return undefined;
  const parts = split(pieceOf(file, change.numberedDiff(file)), tokens).filter((part) => part.tokens <= tokens);
  const firstQuoted = finding.quote.trim().split('\n')[0] ?? '';
  const showsLine = ({ diff }: Piece) => finding.side === 'head' && `\n${diff}`.includes(`\n${finding.line ?? 0} `);
  return parts.find(showsLine) ?? parts.find(({ diff }) => diff.includes(firstQuoted));
}
