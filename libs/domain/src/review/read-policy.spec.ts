import { expect, it } from '@jest/globals';
import { layerPolicy } from '../model/config/layers';
import { parseOrgPolicy } from './read-policy';

const policyIn = (text) => layerPolicy([parseOrgPolicy('org.yml', text).layer]).policy;

it('keeps the default of a list that is left blank, and empties one only for []', () => {
  expect(policyIn('sensitive_paths:\n  # - a/**\ntiers:\n  risk_paths:\n')).toEqual(policyIn(''));
  expect(policyIn('sensitive_paths: []').sensitive_paths).toEqual([]);
});

it.each(['language:\u00a0de\nmax_comments: 3', 'language: de\rmax_comments: 3\r'])('reads %j', (text) => {
  expect(policyIn(text)).toMatchObject({ language: 'de', max_comments: 3 });
});

it.each([
  ['comment.inline: all', 'write inline on a line of its own, indented below comment:'],
  ['max_cost_usd: "2.5"', 'remove the quotes'],
  ['language: de\n---\nlanguage: en', 'line 2: a second document begins'],
  ['```yaml\nlanguage: de\n```', 'line 1: starts with a code fence'],
])('names the cause in %j', (text, cause) => {
  expect(() => policyIn(text)).toThrow(cause);
});
