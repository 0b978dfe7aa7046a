export { startRedis } from '../services/redis.mjs';
export { describeWithPrograms, describeWithService, useService } from '../services/use-service.mjs';
