import { PRAGENT } from './commands/executables';
import { main } from './main';

await main(PRAGENT, process.argv.slice(2));
