import { NO_HISTORY, type EarlierFinding, type History, type Rejection } from '../history/history';
import { RULES_SKILL } from '../skills/skill';

export type BySkill<Item> = ReadonlyMap<string, readonly Item[]>;

/** What the calling service remembers of earlier reviews. */
export interface Handover {
  readonly previous?: BySkill<EarlierFinding['finding']>;
  readonly carried?: BySkill<string>;
  readonly rejections?: BySkill<Rejection>;
}

/** The service keeps the earlier findings, so here they are only hints, and those on carried files are not even that. */
export const historyFromHandover = ({ previous, carried, rejections }: Handover): History => ({
  ...NO_HISTORY,
  recall({ skill }) {
    const paths = new Set(carried?.get(skill));
    // The rules find theirs anew on every run.
    const findings = skill === RULES_SKILL.name ? [] : (previous?.get(skill) ?? []);
    return {
      carries: ({ path }) => paths.has(path),
      findings: findings
        .filter(({ file }) => !paths.has(file))
        .map((finding) => ({ finding, unmoved: false, fate: 'hint' })),
      rejections: rejections?.get(skill) ?? [],
    };
  },
});
