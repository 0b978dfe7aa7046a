import { RULES_SKILL } from '../skills/skill';
import { dismissalOf, type Dismissal, type EarlierFinding, type History, type Rejection } from './history';
import type { ReviewState, StoredFinding } from './state';

export interface StateHistory {
  readonly state: ReviewState | undefined;
  readonly spentUsd: number;
  readonly dismissals: readonly Dismissal[];
  readonly rejections: readonly Rejection[];
  /** Reviews every file again. Earlier blockers still stand. */
  readonly full: boolean;
}

/** The rules find theirs anew on every run, and only a model's blockers are ever verified. */
const isModelBlocker = ({ severity, verified }: StoredFinding) => severity === 'blocking' && verified !== null;

/** The history of a pull request, from the state that its last review left. */
export const historyFromState = ({ state, spentUsd, dismissals, rejections, full }: StateHistory): History => ({
  dismissals,
  spentUsd,
  hasBlockers: (state?.skills ?? []).some(({ findings }) =>
    findings.some((finding) => isModelBlocker(finding) && !dismissalOf(finding, dismissals)),
  ),
  triaged: (change) => (!full && state?.changeId === change.id ? state.triage : undefined),
  recall({ skill, setupId, skills, change }) {
    const stored = state?.skills ?? [];
    const own = skill === RULES_SKILL.name ? undefined : stored.find(({ name }) => name === skill);
    const mayCarry = !full && own?.setupId === setupId;
    const covered = new Set(mayCarry ? own.covered : []);
    const isSameChange = state?.changeId === change.id;

    // A blocker outlives the skill that found it: the first skill that runs takes it over.
    const orphans =
      skill === skills[0] ? stored.filter(({ name }) => name === RULES_SKILL.name || !skills.includes(name)) : [];
    const inherited = orphans.flatMap(({ findings }) => findings.filter(isModelBlocker));

    function recallFinding(finding: StoredFinding): EarlierFinding {
      const file = change.fileAt(finding.file);
      const unmoved = file !== undefined && change.contentId(file) === finding.contentId;
      const isProven = isSameChange && finding.verified === true;
      const row = finding.duplicateOf ?? finding.fingerprint;
      const earlier = { unmoved, row, finding: { ...finding, verified: isModelBlocker(finding) ? isProven : null } };
      if (dismissalOf(finding, dismissals)) return { ...earlier, fate: 'shelve' };
      if (finding.severity === 'blocking') return { ...earlier, fate: isProven ? 'keep' : 'recheck' };
      const isCarried = file ? unmoved && covered.has(finding.contentId) : mayCarry && isSameChange;
      return { ...earlier, fate: isCarried ? 'keep' : 'hint' };
    }

    return {
      carries: (file) => covered.has(change.contentId(file)),
      findings: [...(own?.findings ?? []), ...inherited].map(recallFinding),
      rejections,
      remarks: mayCarry && isSameChange ? own.remarks : undefined,
    };
  },
});
