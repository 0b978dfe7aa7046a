// Nothing here loads pi: import './pi' on demand.
export { modelSecrets, readModelConnection, type ModelConnection } from './model-connection';
export { defaultModels } from './providers';
export { watchedFetch } from './watch-fetch';
