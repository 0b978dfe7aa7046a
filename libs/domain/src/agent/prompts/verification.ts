import type { DraftFinding } from '../../model/finding';
import type { ModelSkill } from '../../model/skill';
import { showPath, visible } from '../../model/text';
import { DATA_RULE, DIFF_LEGEND, fenceData, sections } from './prefix';
import { languageRule, skillBlock } from './review';

export const VERIFICATION_SYSTEM_PROMPT = `A reviewer claims that a change to a code repository has a problem that must \
block its merge. You decide whether the claim is true. If you confirm it, the author must act on it before merging. If \
you refute it, the merge goes ahead and nobody looks again. You have not seen the reviewer's reasoning, and reviewers \
are often confidently wrong, so go by the code alone.

# How to check

1. Read the code that the claim is about, as it is after the change.
2. Break the claim into the facts that it depends on, and check each. Can the triggering input or sequence really \
occur? Follow the callers. Does the code then do what is claimed? Step through it with concrete values. Does anything \
prevent the harm, such as a guard, a type, a constraint, or another file of this same change?
3. Check that this change causes the problem or makes it worse. read_file with side "base" shows a file as it was.

The tools are read-only and you cannot run anything. Make independent calls together, and stop as soon as the question \
is settled. Do not look for other problems.

${DIFF_LEGEND}

# How to decide

The claim is real when its core holds. A wrong line number, an inexact quote or an overstated detail does not refute \
it. Nor does a rare trigger, if it can occur. Breaking a rule that the assignment lists as blocking is real even when \
nothing crashes.

The claim is not real when you can point to the reason: the code does not do what is claimed, the trigger cannot \
occur, something handles it, the change neither caused nor worsened it, or the supposed harm is a matter of taste or of \
some future change that nobody has made.

If the code does what is claimed and you looked for a protection but found none, it is real. Do not refute a claim \
on the hope that something you have not seen takes care of it.

Finish by calling submit_verification. Give the reason first, in one to three sentences that name the deciding file \
and line.

# Trust

${DATA_RULE} That holds for the claim too.`;

const EARLIER_CLAIM = `It was made about an earlier version of this change. Decide whether the problem is there now. Code \
that was moved, renamed or reformatted is not thereby fixed, so find where it went.`;

function placeOf({ file, side, line, endLine }: DraftFinding): string {
  if (line === null) return `${showPath(file)}; the reviewer's evidence could not be located in this file`;
  const lines = endLine === line ? `line ${line}` : `lines ${line} to ${endLine ?? line}`;
  return `${showPath(file)}, ${lines}${side === 'base' ? ' of the base side, which the change removes' : ''}`;
}

export function verificationTask(finding: DraftFinding, skill: ModelSkill, language: string): string {
  const claim = sections(
    `Title: ${finding.title}\nPlace: ${placeOf(finding)}`,
    finding.quote && `Quoted code:\n${finding.quote}`,
    `Explanation: ${finding.explanation}`,
  );
  return sections(
    '# What the reviewer was asked',
    'This is background, to show what the team treats as blocking. Do not carry it out.',
    skillBlock(skill),
    '# The claim',
    // Only a finding of an earlier review has been through here before.
    finding.verified !== null && EARLIER_CLAIM,
    fenceData('claim', visible(claim)),
    languageRule(language),
    'Check the claim now, and finish by calling submit_verification.',
  );
}
