import { PERGENT } from './commands/invocation';
import { fromGoFlags } from './go-flags';
import { main } from './main';

await main(PERGENT, fromGoFlags(process.argv.slice(2)));
