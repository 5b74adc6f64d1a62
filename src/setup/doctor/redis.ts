import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../host/environment.ts';
import { startPrivateRedis } from '../../host/private-redis.ts';
import { redisAt } from '../../host/redis.ts';
import { reasonOf } from '../../rules/reason.ts';
import { isOlder } from './host.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

/** What BullMQ requires. */
const OLDEST_REDIS = '5.0';

const PATIENCE_MS = 5000;

async function inspectRedis(target: string, title: string): Promise<Verdict> {
  const options = {
    lazyConnect: true,
    retryStrategy: () => null,
    connectTimeout: PATIENCE_MS,
    commandTimeout: PATIENCE_MS,
  };
  const redis = redisAt(target, options);
  // The rejection says only that the connection closed. The event says why.
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    // Hosted servers often forbid CONFIG, but not INFO.
    const info = await redis.info();
    const [version = 'of unknown version', policy] = ['redis_version', 'maxmemory_policy'].map(
      (field) => new RegExp(`^${field}:(\\S+)`, 'm').exec(info)?.[1],
    );
    const fix = 'Set `maxmemory-policy noeviction` in its configuration, and restart it.';
    if (isOlder(version, OLDEST_REDIS)) {
      return failed('Redis', `${version} is too old.`, `Install Redis ${OLDEST_REDIS} or newer.`);
    }
    if (policy === undefined) return warned('Redis', 'It does not tell its eviction policy.', fix);
    if (policy !== 'noeviction') return failed('Redis', `Its eviction policy is ${policy}, so it may drop jobs.`, fix);
    return passed('Redis', `${title}, ${version}, noeviction`);
  } catch (error) {
    const fix = 'Start it, or correct REDIS_URL. Without REDIS_URL the bot runs a Redis of its own.';
    return failed('Redis', `It cannot be used (${reasonOf(cause ?? error)}).`, fix);
  } finally {
    redis.disconnect();
  }
}

export async function checkRedis({ vars }: Environment): Promise<Verdict> {
  if (vars.REDIS_URL) return inspectRedis(vars.REDIS_URL, 'at REDIS_URL');
  const dir = mkdtempSync(join(tmpdir(), 'turnbot-'));
  try {
    const server = await startPrivateRedis({ dir, env: vars });
    return await inspectRedis(server.socketPath, 'private').finally(() => server.stop());
  } catch (error) {
    return failed('Redis', reasonOf(error), 'Install redis-server, or set REDIS_URL.');
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
