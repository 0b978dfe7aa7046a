// One line for each forge. The rest of pragent knows a forge only through its descriptor.
export { gitea } from './gitea';
export { github } from './github';
export { gitlab } from './gitlab';
