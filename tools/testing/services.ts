export { startGitea } from '../services/gitea.mjs';
export { provideProgram } from '../services/programs.mjs';
export { runSql, startPostgres } from '../services/postgres.mjs';
export { startRedis } from '../services/redis.mjs';
export { describeWithPrograms, describeWithService, freshDatabase, useService } from '../services/use-service.mjs';
