export { commitsSinceProfile } from './commits-since';
