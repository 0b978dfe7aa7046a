import type { Check, SkillReview } from '../../model/review';
import { oneLine } from '../../model/text';

export interface CheckArea {
  /** Empty for the checks that the model gave no area. */
  readonly name: string;
  readonly checks: readonly Check[];
}

export interface CheckCounts {
  readonly total: number;
  readonly passed: number;
  readonly notApplicable: number;
}

/** A check that applies to any batch applies to the change, so a pass outweighs `n/a`. */
const WEIGHT: Readonly<Record<Check['status'], number>> = { fail: 2, pass: 1, 'n/a': 0 };

const keyOf = (text: string): string => oneLine(text).toLowerCase();

/** One row for each check, with its worst status. Failed checks lead their area, and the unnamed area comes last. */
export function checksByArea(skill: Pick<SkillReview, 'checks'>): CheckArea[] {
  const areas = new Map<string, { name: string; rows: Map<string, Check> }>();
  for (const check of skill.checks.flatMap(({ checks }) => checks)) {
    const area = areas.get(keyOf(check.section)) ?? { name: oneLine(check.section), rows: new Map<string, Check>() };
    areas.set(keyOf(check.section), area);
    area.rows.set(keyOf(check.name), worse(area.rows.get(keyOf(check.name)) ?? check, check));
  }
  return [...areas.values()]
    .map(({ name, rows }) => ({
      name,
      checks: [...rows.values()].sort((a, b) => Number(b.status === 'fail') - Number(a.status === 'fail')),
    }))
    .sort((a, b) => Number(a.name === '') - Number(b.name === ''));
}

function worse(kept: Check, next: Check): Check {
  if (WEIGHT[next.status] > WEIGHT[kept.status]) return { ...kept, status: next.status, detail: next.detail };
  const failsAnew = next.status === 'fail' && !kept.detail.includes(next.detail);
  return failsAnew ? { ...kept, detail: [kept.detail, next.detail].filter(Boolean).join('; ') } : kept;
}

export function countChecks(areas: readonly CheckArea[]): CheckCounts {
  const statuses = areas.flatMap(({ checks }) => checks.map(({ status }) => status));
  return {
    total: statuses.length,
    passed: statuses.filter((status) => status === 'pass').length,
    notApplicable: statuses.filter((status) => status === 'n/a').length,
  };
}
