import { relative } from 'node:path';
import Sequencer from '@jest/test-sequencer';

// A worker grows with what it has loaded, and then takes twice as long to start git. So those that do so come early.
const LONGEST = [
  /install/,
  /adapters.src.git\b/,
  /opencode/,
  /gitea|server.e2e/,
  /cli.src|composition|forge/,
  /e2e|checks|docs|live/,
  /pi.(protocols|reviews|contract)|spending|embedded/,
  /./,
];
const rankOf = ({ path }) => LONGEST.findIndex((pattern) => pattern.test(relative('.', path)));

/** Without timings Jest starts the largest files first, and a long suite in a short file would end the run alone. */
export default class LongestFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
