import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { orgPolicySchema, POLICY_KEYS, policySchema, toResult } from '@pragent/domain';
import { EXECUTABLE } from '@pragent/testing/pragent';
import { aFinding, aReview, aSkillReview } from '@pragent/testing/review-factories';
import Ajv from 'ajv';

const validatorOf = (name) =>
  new Ajv({ allowUnionTypes: true }).compile(JSON.parse(readFileSync(join(dirname(EXECUTABLE), name), 'utf8')));

const nested = (key, value) => key.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);

const SCALARS = [null, true, 0, 1, 0.5, 7, -1, 'Yes', 'off', 'none', 'findings', 'status', '1h', 'all', 'Türkçe'];
const PRICE = { input: 1, output: 2 };
const VALUES = [...SCALARS, [], ['findings'], ['status', 7], { 'my-model': PRICE }];

it.each([
  ['config.schema.json', policySchema, POLICY_KEYS],
  ['org-policy.schema.json', orgPolicySchema(), [...POLICY_KEYS, 'locked', 'plugins']],
])('%s accepts what pragent accepts', (name, schema, keys) => {
  const isValid = validatorOf(name);
  const sections = keys.map((key) => key.split('.')[0]);
  // An object in place of a name is read as text, which nobody means.
  const valuesFor = (key) => (key === 'prices' ? VALUES : VALUES.slice(0, -1));
  const files = [...new Set([...keys, ...sections])].flatMap((key) => valuesFor(key).map((each) => nested(key, each)));
  const accepted = files.filter((file) => schema.safeParse(file).success && !Array.isArray(file.comment?.id));

  expect(accepted.length).toBeGreaterThan(keys.length);
  expect([null, ...accepted].filter((file) => !isValid(file))).toEqual([]);
});

it.each([
  { max_coments: 3 },
  { comment: { inline: 'some' } },
  { review_deleted: 'maybe' },
  { min_confidence: 2 },
  { prices: { 'my-model': { input: 1 } } },
  { locked: ['status'] },
])('config.schema.json refuses %j', (file) => {
  expect(validatorOf('config.schema.json')(file)).toBe(false);
});

it('result.schema.json allows new fields, and no missing one', () => {
  const isValid = validatorOf('result.schema.json');
  const review = aReview({ skills: [aSkillReview({ findings: [aFinding()] })] });
  const result = toResult(review, { markdown: '', findingsBlock: '' });

  expect(isValid({ ...result, later: 1, skills: [{ ...result.skills[0], later: 1 }] })).toBe(true);
  expect(isValid({ ...result, verdict: undefined })).toBe(false);
});
