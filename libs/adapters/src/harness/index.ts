// Nothing here loads a harness: import './pi' or './opencode' on demand.
export { chooseOpencode, whatChoosesOpencode, type OpencodeChoice } from './choose-harness';
export { modelSecrets, readModelConnection, type ModelConnection } from './model-connection';
export { defaultModels } from './providers';
export { watchedFetch } from './watch-fetch';
