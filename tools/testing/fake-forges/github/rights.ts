import { refuse } from '../server';

/** What the default token of a well-set-up workflow holds. */
const USUAL = { contents: 'read', pulls: 'write', statuses: 'write' };

export function allows(token, subject, level) {
  if (!token) return level === 'read';
  const held = { ...USUAL, ...token.permissions }[subject];
  return level === 'read' ? held !== 'none' : held === 'write' && !token.readOnly;
}

export const notAccessible = (token) =>
  `Resource not accessible by ${token.user.isBot ? 'integration' : 'personal access token'}`;

export function demand(token, subject, level) {
  if (allows(token, subject, level)) return;
  if (token) refuse(403, notAccessible(token));
  refuse(401, 'Requires authentication');
}
