export { diskFiles } from './files';
export { skillLoader } from './loader';
