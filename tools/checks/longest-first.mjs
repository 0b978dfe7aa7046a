import { relative } from 'node:path';
import Sequencer from '@jest/test-sequencer';

const LONGEST = [/install|opencode/, /gitea|server.e2e/, /e2e|contract|checks/, /./];
const rankOf = ({ path }) => LONGEST.findIndex((pattern) => pattern.test(relative('.', path)));

/** Without timings Jest starts the largest files first, and a long suite in a short file would end the run alone. */
export default class LongestFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
