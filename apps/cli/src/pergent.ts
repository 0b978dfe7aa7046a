import { fromGoFlags } from './go-flags';
import { main } from './main';
import { PERGENT } from './persona';

await main(PERGENT, fromGoFlags(process.argv.slice(2)));
