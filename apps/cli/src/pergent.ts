import { readOperator } from '@pragent/adapters';
import { EXIT } from './exit-codes';
import { fromGoFlags } from './go-flags';
import { main } from './main';
import { PERGENT } from './persona';

const NO_PROVIDER =
  "OPENCODE_PROVIDER is not set, and this program cannot use opencode's own config. " +
  'Set OPENCODE_PROVIDER, OPENCODE_MODEL and OPENCODE_API_KEY.\n';

function lacksModel(): boolean {
  try {
    return readOperator({}, process.env).connection === undefined;
  } catch {
    // A wrong variable has an error of its own.
    return false;
  }
}

// Without a provider the Go tool turns to opencode, and the usual error does not say why that is not done here.
process.on('exit', (code) => {
  if (code === EXIT.usage && lacksModel()) process.stderr.write(NO_PROVIDER);
});

await main(PERGENT, fromGoFlags(process.argv.slice(2)));
