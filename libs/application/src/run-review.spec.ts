import { describe, expect, it } from '@jest/globals';
import { CHECKS, defineTool, TOOLS } from '@pragent/domain';
import { pullRequestInMemory, reviewLocally } from '@pragent/testing/memory-ports';
import { BUG, CART } from '@pragent/testing/samples';
import { call, decide, exploring, isVerification, reporting, reviewer, submit } from '@pragent/testing/scripts';
import * as z from 'zod';

const LITE = { tier: 'lite' };
const CONFIG = '.pragent/config.yml';

describe('a review', () => {
  it('verifies only once every skill has run', async () => {
    const slowly = async (request) => {
      if (request.prompt.includes('assignment: tests')) await new Promise((resolve) => setImmediate(resolve));
      return reporting([BUG])(request);
    };
    const { events } = await reviewLocally({ script: slowly, skills: ['security', 'tests'] });
    const runs = events.filter(({ type }) => type === 'run_queued' || type === 'run_finished');
    expect(runs.map(({ type, run }) => `${run.label} ${type}`).slice(0, 5)).toEqual([
      'security run_queued',
      'tests run_queued',
      'security run_finished',
      'tests run_finished',
      'security verify run_queued',
    ]);
  });

  it('is handed over and recorded when publishing throws', async () => {
    const { forge, job } = pullRequestInMemory();
    const error = new TypeError('A fault in a plugin');
    forge.createComment = () => Promise.reject(error);
    const { publication, result, records } = await job(reviewer([BUG]));
    expect([publication, result.verdict]).toEqual([
      { kind: 'failed', reason: error.message, error },
      'has_blocking_issues',
    ]);
    expect(records.map(({ type }) => type)).toEqual(['run', 'finding']);
  });

  it('offers an injected tool, which a skill may list', async () => {
    const schema = z.object({ path: z.string() });
    const owners = defineTool({
      name: 'owners',
      description: 'Who owns a file.',
      schema,
      run: ({ path }) => ({ text: `${path}: shop`, isError: false }),
    });
    const { requests } = await reviewLocally({
      script: exploring([call('owners', { path: 'src/cart.js' }), call('owners', {})]),
      skills: ['code-review', '/own.md'],
      files: { '/own.md': '---\ntools: [owners]\n---\nAsk who owns it.' },
      ports: { tools: [...TOOLS, owners] },
    });
    const replies = ['src/cart.js: shop', expect.stringContaining('Wrong arguments')];
    expect(requests.filter(({ step }) => step === 2).map(({ toolResults }) => toolResults)).toEqual([replies, replies]);
  });

  it('runs an injected check as part of rules', async () => {
    const hit = { category: 'correctness', title: 'Compares with <=', explanation: '', suggestedFix: '' };
    const check = ({ lines, added }) =>
      [...added].filter((line) => lines[line - 1].includes('<=')).map((line) => ({ ...hit, line, endLine: line }));
    const { skill } = await reviewLocally({ ports: { checks: [...CHECKS, check] } });
    expect(skill).toMatchObject({ name: 'rules', findings: [{ file: 'src/cart.js', line: 5, title: hit.title }] });
  });

  it('starts no step of a run that the ceiling refuses', async () => {
    const { events, skill, requests } = await reviewLocally({
      script: reviewer(),
      flags: { ...LITE, maxCost: '0.001' },
    });
    expect([requests, events.filter(({ type }) => type === 'run_progress')]).toEqual([[], []]);
    expect(skill.failures[0].cause.message).toContain('could not cover step 1');
  });
});

describe('a file that git cannot read', () => {
  const before = { ...CART.before, 'src/lost.js': { damaged: true } };
  const onLost = { file: 'src/lost.js', line: 3, quote: 'lost()', title: 'Breaks lost', explanation: 'It does.' };

  it.each([
    ['suggestion', 'src/lost.js'],
    ['blocking', 'src/lost.js'],
    ['blocking', './src/lost.js'],
  ])('costs a %s finding on %s its line, and nothing else', async (severity, file) => {
    const script = reporting([BUG, { ...onLost, severity, file }]);
    const { skill, records } = await reviewLocally({ before, script, flags: LITE });
    expect(skill.findings).toMatchObject([
      { title: BUG.title, line: 5, verified: true },
      { file: 'src/lost.js', line: null, severity },
    ]);
    expect(skill.notes).toEqual([expect.stringMatching(/src\/lost.js have no line.*missing or damaged/)]);
    expect(records).toHaveLength(3);
  });

  it('fails the run whose tool asked for it, and keeps what that run found', async () => {
    const script = (request) => {
      if (isVerification(request)) return decide(true);
      return request.step === 1 ? { calls: [call('read_file', { path: 'src/lost.js' })] } : submit([BUG]);
    };
    const { result, skill } = await reviewLocally({ before, script, flags: LITE });
    expect([result.verdict, skill.verdict]).toEqual(['has_blocking_issues', 'failed']);
    expect(skill.files.not_reviewed).toMatchObject([{ path: 'src/cart.js', cause: { kind: 'exit_error' } }]);
  });

  it('keeps an earlier blocker that is on it', async () => {
    const { job, pull } = pullRequestInMemory({ before: { 'src/lost.js': { damaged: true } } });
    await job(reporting([{ ...onLost, severity: 'blocking' }]), { flags: LITE });
    pull.push({ 'README.md': 'More.\n' });
    const { skill } = await job(reporting([]), { flags: LITE });
    expect(skill.findings).toMatchObject([{ title: onLost.title, severity: 'blocking' }]);
  });
});

describe('work that was paid for', () => {
  const PROFILE = '.pragent/profile.yml';
  const SKILL = '.pragent/skills/code-review.md';
  const before = {
    [CONFIG]: 'sensitive_paths: ["*.env", "*.key"]',
    [PROFILE]: 'generated_at: "2026-01-01"\nconventions: { logging: pino }',
    [SKILL]: '---\ndescription: Bugs\n---\nLook for bugs.',
  };
  const withConfig = (line) => ({ [CONFIG]: `${before[CONFIG]}\n${line}` });

  async function requestsAfter(edit) {
    const { job, pull } = pullRequestInMemory({ before });
    await job(reviewer([BUG]), { flags: LITE });
    pull.pushToTarget(edit);
    const { requests, result } = await job(reviewer([BUG]), { flags: LITE });
    expect(result.verdict).toBe('has_blocking_issues');
    return requests.length;
  }

  it.each([
    withConfig('comment: { short: true, inline: all, layout: [findings] }'),
    withConfig('status: false\non_incomplete: pass'),
    withConfig('waivers: { users: [maintainer] }'),
    withConfig('max_comments: 3\nmax_cost_usd: 9\ncache_ttl: 1h'),
    withConfig('prices: { middle: { input: 1, output: 2 } }'),
    withConfig('models: { full: another }\nskills: { disabled: [tests] }\ntiers: { lite_lines: 99 }'),
    { [CONFIG]: '# Reordered.\nsensitive_paths: ["*.key", "*.env"]' },
    { [PROFILE]: before[PROFILE].replace('2026-01', '2026-02') },
    { [SKILL]: before[SKILL].replace('Bugs', 'Finds bugs') },
  ])('is carried after %j', async (edit) => {
    expect(await requestsAfter(edit)).toBe(0);
  });

  it.each([
    withConfig('language: de'),
    withConfig('min_confidence: 0.2'),
    withConfig('models: { lite: another }'),
    { [CONFIG]: 'sensitive_paths: ["*.env"]' },
    { [PROFILE]: before[PROFILE].replace('pino', 'winston') },
    { [SKILL]: before[SKILL].replace('for bugs', 'for races') },
    { 'AGENTS.md': 'Use tabs.' },
  ])('is done again after %j', async (edit) => {
    expect(await requestsAfter(edit)).toBe(1);
  });
});

describe("a team's own sensitive_paths", () => {
  const reviewWith = (list, change = CART.change) =>
    reviewLocally({
      before: { ...CART.before, [CONFIG]: `sensitive_paths: ${list}` },
      change,
      script: reviewer(),
      flags: LITE,
    });

  it.each([
    ['["secrets/**"]', '*.env, *.env.*, *.pem, *.key, *.tfvars'],
    ['[]', '*.env, *.env.*, *.pem, *.key, *.tfvars'],
    ['["*.env", "*.env.*", "certs/*.pem", "*.key"]', '*.pem, *.tfvars'],
  ])('%s is warned of', async (list, exposed) => {
    const { warnings, result } = await reviewWith(list);
    expect(warnings).toEqual([
      expect.stringContaining(`in ${CONFIG} replaces the default list, so a model can read ${exposed}.`),
    ]);
    expect(result.notes).toEqual([]);
  });

  it('is named in the review of a file that it exposes', async () => {
    const { result, warnings } = await reviewWith('["secrets/**"]', { 'prod.env': 'MODE=live\n' });
    expect(result.notes).toEqual([warnings[0]]);
    expect(result.comment.markdown).toContain('replaces the default list');
  });

  it('needs no warning when it covers the defaults in other words', async () => {
    expect((await reviewWith('["**/*.{env,pem,key,tfvars}", "*.env.*", "secrets/**"]')).warnings).toEqual([]);
  });
});
