import { main } from './main';
import { PRAGENT } from './persona';

await main(PRAGENT, process.argv.slice(2));
