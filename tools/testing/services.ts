export { startRedis } from '../services/redis.mjs';
export { describeWithService, useService } from '../services/use-service.mjs';
