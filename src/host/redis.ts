import { createHmac } from 'node:crypto';
import { Redis, type RedisOptions } from 'ioredis';
import type { Log } from '../chat/port.ts';
import { Bus } from '../reconcile/bus.ts';
import { SetupError } from './environment.ts';

const OPTIONS: RedisOptions = {
  // BullMQ's workers require it.
  maxRetriesPerRequest: null,
  retryStrategy: (attempts) => Math.min(50 * attempts, 1000),
  keepAlive: 5000,
  // A server that hangs counts as away. BullMQ's longest blocking call takes 10 seconds.
  socketTimeout: 20_000,
};

/** `target` is a URL or a socket's path. */
export function redisAt(target: string, options: RedisOptions): Redis {
  if (target.startsWith('/')) return new Redis({ ...options, path: target });
  if (/^rediss?:\/\//.test(target)) return new Redis(target, options);
  throw new SetupError('REDIS_URL must look like redis://host:6379, or be the path of a socket.');
}

/** Returns at once: everything but the runs works without Redis. */
export function openBus(target: string, key: string, log: Log): Bus {
  const redis = redisAt(target, OPTIONS);
  redis.setMaxListeners(0).on('error', (error) => log('Redis cannot be reached', error));
  return new Bus(redis, `turnbot-${createHmac('sha256', key).update('redis').digest('hex').slice(0, 8)}`, log);
}
