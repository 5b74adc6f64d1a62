import { setTimeout as sleep } from 'node:timers/promises';
import type { Discord } from '../../test/support/discord/server.ts';
import type { SlackDriver } from '../../test/support/slack/server.ts';
import { until } from '../../test/support/until.ts';
import { LEASE_MS, type Machine } from './machine.ts';
import type { CliAgent } from './outsiders.ts';
import type { Owner } from './owner.ts';
import type { Random } from './random.ts';
import type { Remote } from './remote.ts';

export interface Stage {
  /** As they stood when the fault began. */
  leader: Machine;
  standby: Machine;
  remote: Remote;
  slack: SlackDriver;
  discord: Discord;
  cliAgent: CliAgent;
  owner: Owner;
  random: Random;
}

export interface Fault {
  name: string;
  /** Faults in one lane wait for each other. Those in different lanes overlap. */
  lane: 'bots' | 'agents' | 'redis' | 'remote' | 'chat';
  /** How many of it a deck holds. */
  copies: number;
  /** Resolves when it is over: with false if it found nothing to strike, and then it does not count. */
  strike(stage: Stage): Promise<unknown> | undefined;
}

const TAKE_OVER_MS = 20 * LEASE_MS;
/** How long a fault waits for its moment. */
const PATIENCE_MS = 5000;

/** The owner keeps writing while the bot is away. */
async function away({ owner }: Stage, during: Promise<unknown>): Promise<void> {
  owner.reply();
  await during;
  owner.reply();
}

function takesOver(machine: Machine): Promise<unknown> {
  return until(() => machine.role === 'leader', TAKE_OVER_MS);
}

async function restart(stage: Stage, signal: NodeJS.Signals, during: () => Promise<unknown>): Promise<void> {
  await stage.leader.stopBot(signal);
  await away(stage, during());
  stage.leader.startBot();
}

async function freeze(stage: Stage, during: () => Promise<unknown>): Promise<void> {
  stage.leader.signalBot('SIGSTOP');
  await away(stage, during()).finally(() => stage.leader.signalBot('SIGCONT'));
}

/** The chat has stored the post, and has not yet answered. */
async function killAtNextPost({ leader, slack, discord, random }: Stage): Promise<boolean> {
  let isArmed = true;
  const killed = new Promise<boolean>((resolve) => {
    random.pick([slack, discord]).onPost(() => {
      if (isArmed) resolve(leader.stopBot('SIGKILL').then(() => true));
      isArmed = false;
    });
  });
  await Promise.race([killed, sleep(PATIENCE_MS, undefined, { ref: false })]);
  if (!isArmed) return killed;
  isArmed = false;
  return false;
}

/** False if the process has just ended by itself. */
function signalled(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (error instanceof Error && 'code' in error && error.code === 'ESRCH') return false;
    throw error;
  }
}

const BOT_FAULTS: Omit<Fault, 'lane'>[] = [
  {
    name: 'bot killed and restarted',
    copies: 1,
    strike: (stage) => restart(stage, 'SIGKILL', () => sleep(stage.random.between(0, 300))),
  },
  {
    name: 'bot killed as a post lands',
    copies: 1,
    async strike(stage) {
      if (!(await killAtNextPost(stage))) return false;
      return restart(stage, 'SIGKILL', () => sleep(0));
    },
  },
  {
    name: 'bot killed as a push lands',
    copies: 1,
    async strike(stage) {
      if (!(await stage.remote.nextLanding(PATIENCE_MS))) return false;
      return restart(stage, 'SIGKILL', () => sleep(0));
    },
  },
  {
    name: 'bot killed and its clones deleted',
    copies: 1,
    strike: (stage) => restart(stage, 'SIGKILL', () => stage.leader.deleteClones()),
  },
  {
    name: 'bot killed, standby takes over',
    copies: 1,
    strike: (stage) => restart(stage, 'SIGKILL', () => takesOver(stage.standby)),
  },
  {
    name: 'bot shut down, standby takes over',
    copies: 1,
    strike: (stage) => restart(stage, 'SIGTERM', () => takesOver(stage.standby)),
  },
  {
    name: 'bot frozen briefly',
    copies: 1,
    strike: (stage) => freeze(stage, () => sleep(stage.random.between(200, LEASE_MS / 2))),
  },
  {
    name: 'bot frozen, standby takes over',
    copies: 1,
    // Slack gives each message to one of the open sockets, which may be the former leader's.
    strike: (stage) => freeze(stage, () => takesOver(stage.standby).then(() => stage.owner.talk())),
  },
  {
    name: 'standby started with --take-over',
    copies: 1,
    async strike(stage) {
      await stage.standby.stopBot('SIGKILL');
      stage.standby.startBot('--take-over');
      const hasSpoken = until(() => stage.standby.role, TAKE_OVER_MS);
      await away(stage, hasSpoken);
      await stage.owner.talk();
    },
  },
];

const AGENT_FAULTS: Omit<Fault, 'lane'>[] = [
  {
    name: 'launched agents killed',
    copies: 2,
    async strike({ leader, random }) {
      const victims = random.shuffled(await leader.agentPids()).slice(0, random.between(2, 5));
      return victims.filter((pid) => signalled(pid, 'SIGKILL')).length > 0;
    },
  },
  {
    name: 'launched agent frozen',
    copies: 1,
    async strike({ leader, random }) {
      const [pid] = random.shuffled(await leader.agentPids());
      if (pid === undefined || !signalled(pid, 'SIGSTOP')) return false;
      await sleep(random.between(200, 1000));
      signalled(pid, 'SIGCONT');
      return true;
    },
  },
  { name: 'CLI agent killed', copies: 1, strike: async ({ cliAgent }) => cliAgent.kill() },
];

const REDIS_FAULTS: Omit<Fault, 'lane'>[] = [
  { name: 'Redis wiped', copies: 3, strike: ({ leader }) => leader.wipeRedis() },
  {
    name: 'Redis killed and restarted empty',
    copies: 2,
    async strike({ leader, random }) {
      await leader.killRedis();
      await sleep(random.between(0, 800));
      await leader.startRedis();
    },
  },
];

const REMOTE_FAULTS: Omit<Fault, 'lane'>[] = [
  { name: 'remote down', copies: 2, strike: ({ remote, random }) => remote.cut(random.between(200, 1500)) },
  {
    name: 'leader cut off from the remote',
    copies: 1,
    strike: (stage) => away(stage, stage.remote.cut(1.5 * LEASE_MS, [stage.leader.route])),
  },
  {
    name: 'remote rejects pushes',
    copies: 1,
    strike: ({ remote, random }) => remote.rejectPushes(random.between(200, 1000)),
  },
  { name: 'remote slow', copies: 1, strike: ({ remote, random }) => remote.delayPushes(random.between(300, 1500)) },
  { name: 'answer to a push lost', copies: 4, strike: ({ remote }) => remote.loseAnswer(PATIENCE_MS) },
];

const POST_FAILURES = { 'rate-limit': '429', 'server-error': '5xx', 'lost-response': 'answer to a post lost' } as const;

const CHAT_FAULTS = (['slack', 'discord'] as const).flatMap((platform): Omit<Fault, 'lane'>[] => [
  {
    name: `${platform}: sockets dropped`,
    copies: 2,
    async strike(stage) {
      if (stage[platform].connections() === 0) return false;
      stage[platform].dropSockets();
      stage.owner.reply();
      return true;
    },
  },
  ...(['rate-limit', 'server-error', 'lost-response'] as const).map((failure) => ({
    name: `${platform}: ${POST_FAILURES[failure]}`,
    copies: 2,
    strike: async (stage: Stage) => stage[platform].failNext(failure, stage.random.between(1, 3)),
  })),
]);

const FAULTS: Fault[] = [
  ...BOT_FAULTS.map((fault) => ({ ...fault, lane: 'bots' as const })),
  ...AGENT_FAULTS.map((fault) => ({ ...fault, lane: 'agents' as const })),
  ...REDIS_FAULTS.map((fault) => ({ ...fault, lane: 'redis' as const })),
  ...REMOTE_FAULTS.map((fault) => ({ ...fault, lane: 'remote' as const })),
  ...CHAT_FAULTS.map((fault) => ({ ...fault, lane: 'chat' as const })),
];

/** Deck after shuffled deck. Each begins with one fault of every kind, so that a short run misses none. */
export function* deal(random: Random): Generator<Fault, never> {
  for (;;) {
    yield* random.shuffled(FAULTS);
    yield* random.shuffled(FAULTS.flatMap((fault) => Array<Fault>(fault.copies - 1).fill(fault)));
  }
}
