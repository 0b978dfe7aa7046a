import { PRAGENT } from './commands/invocation';
import { main } from './main';

await main(PRAGENT, process.argv.slice(2));
