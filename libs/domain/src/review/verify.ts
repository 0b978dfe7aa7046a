import { rejectedClaimsSection } from '../agent/prompts/history';
import { briefing, diffBlock, sections } from '../agent/prompts/prefix';
import { VERIFICATION_SYSTEM_PROMPT, verificationTask } from '../agent/prompts/verification';
import { verificationForm } from '../agent/runs/answers';
import { batchTokens, pieceOf, split, type Piece } from '../model/batch';
import type { Candidate } from '../model/candidate';
import type { Tokens } from '../model/cost';
import { TOOL_NAMES } from '../model/skill';
import type { ReviewContext } from './context';
import type { SkillPlan } from './plan';

const TOOL_BUDGET = 20;
/** The verifier needs the hunks near the finding, and can read the rest. */
const DIFF_SHARE_OF_BATCH = 1 / 5;

export interface Verification {
  readonly candidate: Candidate;
  readonly tokens: Tokens;
  readonly note?: string;
}

/** A fresh run, which knows neither the reviewer's reasoning nor the author's description. */
export async function verify(
  candidate: Candidate,
  { skill, model, memory }: SkillPlan,
  context: ReviewContext,
): Promise<Verification> {
  const { finding } = candidate;
  const capacity = batchTokens(model.contextWindow);
  const result = await context.runner.run({
    skill: skill.name,
    label: `${skill.name} verify`,
    phase: 'verification',
    order: 0,
    model,
    answer: verificationForm(),
    exploration: { tools: TOOL_NAMES, toolBudget: TOOL_BUDGET },
    prompt() {
      const piece = diffAround(candidate, context, capacity * DIFF_SHARE_OF_BATCH);
      return {
        system: VERIFICATION_SYSTEM_PROMPT,
        shared: sections(
          briefing(context.change, context.instructions, capacity),
          piece && sections('# The diff that the claim is about', diffBlock([piece])),
        ),
        task: sections(
          rejectedClaimsSection(memory.rejections, finding.file),
          verificationTask(finding, skill, context.policy.language),
        ),
      };
    },
  });

  const { tokens } = result;
  const marked = (verified: boolean) => ({ ...candidate, finding: { ...finding, verified } });
  if (!result.ok) {
    return { tokens, candidate: marked(false), note: `"${finding.title}" stands unverified. ${result.cause.message}` };
  }
  if (result.answer.real) return { tokens, candidate: marked(true) };
  return { tokens, candidate: { ...marked(false), suppression: { reason: 'refuted', detail: result.answer.reason } } };
}

function diffAround({ finding }: Candidate, { change }: ReviewContext, tokens: number): Piece | undefined {
  const file = change.fileAt(finding.file);
  if (file?.diff.kind !== 'text' || change.isSensitive(file.path)) return undefined;
  const parts = split(pieceOf(file, change.numberedDiff(file)), tokens).filter((part) => part.tokens <= tokens);
  const firstQuoted = finding.quote.trim().split('\n')[0] ?? '';
  const showsLine = ({ diff }: Piece) => finding.side === 'head' && `\n${diff}`.includes(`\n${finding.line ?? 0} `);
  return parts.find(showsLine) ?? parts.find(({ diff }) => diff.includes(firstQuoted));
}
