import { signedInOpencode } from '../services/opencode.mjs';
import { describeWithPrograms } from '../services/use-service.mjs';
import { tempDir } from './temp-dir';

export const describeWithOpencode = (title, tests) => describeWithPrograms(['opencode', 'rg'], title, tests);

/** The whole environment of a new user, whose opencode is signed in to the scripted `model`. */
export const opencodeFor = (model, config?) => signedInOpencode(tempDir(), model.url, config);

export const jsonBlock = (answer) => ({ text: `Done.\n\`\`\`json\n${JSON.stringify(answer)}\n\`\`\`` });
