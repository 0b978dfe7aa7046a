import { expect, it } from '@jest/globals';
import { fromGoFlags } from './go-flags';

it.each([
  ['-local -skill code-review -base-branch=develop', '--local --skill=code-review --base-branch=develop'],
  ['--local=true -test=1 --previous-review=T', '--local --test --previous-review'],
  ['--local --local=false --test=0', ''],
  ['--previous-review -previous-review=FALSE', '--no-previous-review'],
  ['--skill -local', '--skill=-local'],
  ['--skill a --skill b=c.md', '--skill=a --skill=b=c.md'],
  ['--platform gitlab --platform=', ''],
  ['--context-limit 128_000 -max-turns +5 --concurrency 0x10', '--context-limit=128000 --max-turns=5 --concurrency=16'],
  ['--max-turns 010 --context-limit 0', '--max-turns=8 --context-limit=0'],
  ['--timeout +.5h1.m', '--timeout=0.5h1m'],
  ['agent -scrub-instructions=true -result - -previous=', 'agent --scrub-instructions --result=-'],
  ['-help', '--help'],
])('reads %s', (given, meant) => {
  expect(fromGoFlags(given.split(' ')).join(' ')).toBe(meant);
});

it.each(['--local=maybe', '--max-turns=09', '--max-turns=many', '--skill', '-h', '--format json', '-- -local'])(
  'leaves %s to the parser',
  (given) => {
    expect(fromGoFlags(given.split(' ')).join(' ')).toBe(given);
  },
);
