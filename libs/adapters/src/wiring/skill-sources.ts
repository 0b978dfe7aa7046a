import type { LayeredPolicy } from '@pragent/domain';
import type { Files, LinkedFiles, SkillChoice } from '@pragent/skills';
import type { OrgPolicy } from './operator';

export interface SkillSources {
  readonly named: SkillChoice;
  readonly layered: LayeredPolicy;
  readonly org: OrgPolicy | undefined;
  /** Reads the paths that the operator gives. */
  readonly operatorFiles: Files;
  /** The repository's trusted files, and the path of its root among them. Absent when nothing may be discovered. */
  readonly repository?: { readonly files: LinkedFiles; readonly root: string };
  /** A checkout of the change under review, from which no package may come. */
  readonly checkoutRoot?: string;
}

export const namesSkills = ({ skills, folders }: SkillChoice): boolean => skills.length + folders.length > 0;
