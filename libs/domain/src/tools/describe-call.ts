import * as z from 'zod';
import { showPath } from '../text/visible';

const subjects = z.object({ pattern: z.string().catch(''), path: z.string().catch('') });

/** As in `read_file on src/store.ts`. */
export function describeCall(name: string, args: unknown): string {
  const { pattern, path } = subjects.safeParse(args).data ?? {};
  if (pattern) return `${name} for ${showPath(pattern)}`;
  return path ? `${name} on ${showPath(path)}` : name;
}
