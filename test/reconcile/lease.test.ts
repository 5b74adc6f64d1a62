import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { winLead } from '../../src/reconcile/election.ts';
import { Lease } from '../../src/reconcile/lease.ts';
import { WakingClock } from '../../src/reconcile/waking-clock.ts';
import { refsOf } from '../../src/record/bot-ref.ts';
import { openMirror } from '../../src/record/mirror.ts';
import { makeWorld } from '../support/team.ts';
import { KEY } from '../support/world.ts';

const LEASE_MS = 600_000;

test('a look at the remote from before a freeze does not allow a post after it', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const repo = await openMirror(join(world.dir, 'mirror.git'), { url: world.remote }, { PATH: process.env.PATH });
  const candidate = { bot: 'laptop', host: 'laptop', key: KEY, leaseMs: LEASE_MS, clock: new WakingClock() };
  const campaign = {
    takeOver: false,
    channels: [],
    signal: new AbortController().signal,
    isInChat: () => false,
    onStandby() {},
  };
  const lease = new Lease(repo, candidate, await winLead(repo, candidate, campaign));
  onTestFinished(async () => {
    vi.useRealTimers();
    await lease.release();
    candidate.clock.stop();
    repo.objects.close();
  });
  world.git('update-ref', refsOf(repo).standby, 'HEAD');

  // The last sight of the lead is old enough to need a new look, and the freeze comes as that look ends.
  vi.setSystemTime(Date.now() + LEASE_MS / 10);
  const look = lease.look.bind(lease);
  vi.spyOn(lease, 'look').mockImplementation(() => look().finally(() => vi.setSystemTime(Date.now() + LEASE_MS)));

  await expect(lease.assureNow()).rejects.toThrow('no longer leads');
});
