import * as z from 'zod';
import type { Settings } from './settings.ts';

const count = z.number();
const time = z.number();
const text = z.string();
const flag = z.boolean();

export const findingSchema = z.object({
  /** `owns`, `names`, `quotes`, or a script's file name. */
  gate: text,
  path: text.optional(),
  line: count.optional(),
  /** What is wrong and what was expected. */
  message: text,
  /** What was objected to, wherever it stands. Once an owner accepts a finding, this is not raised again. */
  subject: text,
});

/** An agent's own commits on the branch, as the commit before them and the last of them. */
export const stepSchema = z.object({
  from: text,
  to: text,
  /** Who made it, if the order has gone to another agent since. */
  agent: text.optional(),
  /** `to` is a merge of other people's commits. Only what it changes beyond merging is the agent's. */
  isMergeEdit: flag.optional(),
  /** Its commits name nobody, and count on other evidence. */
  isClaimed: flag.optional(),
  /** It counts only if an owner says so. */
  isDisputed: flag.optional(),
});
/** Where unlanded work is, if not under `refs/turnbot/kept/`. */
export const keptOnSchema = z.enum(['branch', 'host', 'clone']);
export const usageSchema = z.object({ tokens: count, costUsd: z.number().optional() });
const dayUsageSchema = usageSchema.extend({ dayEndsAt: time });
/** What a run has used on one day for one order, or for none. */
export const spendingSchema = dayUsageSchema.extend({ order: count.optional() });
/** The part of `runLimit` that a run has reached. */
const limitPartSchema = z.enum(['time', 'usd', 'tokens']);
export const sourceSchema = z.object({ platform: text, channel: text, id: text });
const ownerSchema = z.object({ name: text, id: text.optional() });
export const legSchema = z.object({ agent: text, text });

export const orderSchema = z.object({
  id: count,
  agent: text,
  /** An agent's name, or `owner`. */
  from: text,
  owner: ownerSchema.optional(),
  status: z.enum(['open', 'done', 'sent-back', 'cancelled', 'skipped', 'reverted']),
  isHeld: flag.optional(),
  parked: z.enum(['trouble', 'waiting', 'limited', 'absent']).optional(),
  /** Why an owner must decide before it goes on. */
  trouble: z
    .enum(['gates', 'runner', 'stopped', 'blocked', 'conflicts', 'overtaken', 'whose', 'limit', 'halted'])
    .optional(),
  overLimit: limitPartSchema.optional(),
  createdAt: time,
  startedAt: time.optional(),
  finishedAt: time.optional(),
  /** How often its `your-turn` has been sent. */
  round: count,
  /** The last round that its agent has read. */
  readRound: count.optional(),
  failures: count.optional(),
  conflicts: count.optional(),
  /** How often it was parked for something that ends with no word from an owner. */
  lapses: count.optional(),
  /** What went wrong last time, for the agent and the owner. */
  report: text.optional(),
  findings: z.array(findingSchema).optional(),
  /** The hand-in that waits for the gates, or that they stopped, in case an owner accepts it. */
  handIn: z
    .object({
      summary: text,
      result: text.optional(),
      next: text.optional(),
      isRework: flag.optional(),
      attach: z.array(text).optional(),
    })
    .optional(),
  /** It was handed in with its work already pushed, and the gates have yet to judge this commit. */
  awaitsGates: text.optional(),
  steps: z.array(stepSchema).optional(),
  /** Stretches of its turn with commits that name nobody. `after` is how many of `steps` came before each. */
  unnamed: z.array(z.object({ from: text, to: text, after: count })).optional(),
  /** The latest of those commits that stayed inside the holder's `owns`. */
  unnamedWork: z.object({ commit: text, author: text }).optional(),
  /** The author of the latest work that named its agent. */
  pushedAs: text.optional(),
  /** Whose commits an owner is asked about, and the files that they changed outside the holder's `owns`. */
  dispute: z.object({ author: text, paths: z.array(text) }).optional(),
  /** Files of the record that the holder's commits changed against the rules. */
  tampered: z.array(text).optional(),
  /** The commit that holds its unlanded work. */
  kept: text.optional(),
  keptOn: keptOnSchema.optional(),
  /** Its agent's earlier work that an owner has taken back since that agent's last order began. */
  takenBack: z.array(text).optional(),
  /** How many facts and decisions there were when it began. */
  notes: z.object({ fact: count, decision: count }).optional(),
  relay: z
    .object({
      id: count,
      leg: count,
      legs: count,
      reworksLeft: count,
      /** The latest orders of this relay, whose results this one builds on. */
      earlier: z.array(count),
      /** The order that a rework would repeat. */
      previous: count.optional(),
    })
    .optional(),
  usage: usageSchema.optional(),
  summary: text.optional(),
  text,
  result: text.optional(),
});

export const mailSchema = z.object({
  id: count,
  /** An agent's name, or `owner` for a question. */
  to: text,
  /** An agent's name, `owner`, `turnbot`, or a newcomer's description. */
  from: text,
  owner: ownerSchema.optional(),
  kind: z.enum(['mail', 'done', 'entry', 'question', 'permission']),
  at: time,
  isHeld: flag.optional(),
  /** The run that it started was stopped. It starts no other, and is delivered with the next. */
  isPutOff: flag.optional(),
  order: count.optional(),
  choices: z.array(text).optional(),
  /** The chat message that an entry came from. */
  source: sourceSchema.optional(),
  text,
});

const seatSchema = z.union([
  z.object({ kind: z.literal('joined'), id: text, who: text, where: text, since: time }),
  z.object({ kind: z.literal('launched'), id: text, runner: text, since: time }),
]);

const agentSchema = z.object({
  name: text,
  /** Absent while the budget is full. */
  budgetLeft: count.optional(),
  /** Its next self-assignment goes to the front. */
  mayGoFirst: flag.optional(),
  seat: seatSchema.optional(),
  conversation: z.object({ id: text, worker: text }).optional(),
  signals: count,
  /** The value of `signals` at its last recorded sign of life. */
  seen: count,
  signs: count,
  wakes: count,
  /** Grows whenever a run of this agent must be ended. */
  interrupts: count,
  failure: z.object({ count, at: time, reason: text }).optional(),
  /** A usage limit. `strikes` counts the limits met in a row. */
  limit: z.object({ until: time, strikes: count, since: time.optional() }).optional(),
  usage: dayUsageSchema.optional(),
  /** What it had used when an owner let it go on past its daily cap. The cap counts from there. */
  capFrom: dayUsageSchema.optional(),
  /** Its latest runs whose usage is in the record. `spent` is there if that may be only a part. */
  counted: z.array(z.object({ run: text, spent: z.array(spendingSchema).optional() })).optional(),
  /** A run without the turn has reached its limit, and an owner has yet to decide. */
  overLimit: limitPartSchema.optional(),
  verdicts: z.array(z.object({ action: text, verdict: z.enum(['once', 'always', 'deny']) })).optional(),
  notesSeen: orderSchema.shape.notes,
  lastOrders: z.array(count).optional(),
  /** Its commits out of turn, until an owner accepts or reverts them. */
  strays: z.array(stepSchema).optional(),
  /** To be told with its next order. */
  takenBack: orderSchema.shape.takenBack,
});

const scheduleSchema = z.object({
  id: count,
  when: z.union([z.object({ kind: z.literal('once'), at: time }), z.object({ kind: z.literal('repeat'), cron: text })]),
  dueAt: time,
  /** The zone in which `dueAt` was worked out, and what the clock showed then. */
  timeZone: text,
  reckonedAt: time.optional(),
  owner: ownerSchema,
  /** No legs means the digest, and one leg an assignment. */
  legs: z.array(legSchema),
  rounds: count,
});

/** The part of the state that is neither settings, an order nor mail. */
export const standingSchema = z.object({
  isPaused: flag,
  next: z.object({ order: count, mail: count, event: count, schedule: count }),
  agents: z.array(agentSchema),
  channels: z.array(z.object({ platform: text, agent: text.optional(), id: text })),
  schedules: z.array(scheduleSchema),
  notes: z.object({ fact: count, decision: count }),
  acceptedFindings: z.array(text),
  /** Digests of the values that look like secrets, and that an owner says are none. */
  notSecret: z.array(text).optional(),
  /** Runners whose last login failed. One that `mayRetry` is run again, and stays here until that has worked. */
  signedOut: z.array(z.object({ runner: text, reason: text, isUnpaid: flag.optional(), mayRetry: flag.optional() })),
  /** As an agent's, for the team's cap. */
  capFrom: dayUsageSchema.optional(),
  /** Nothing starts until an owner has repaired it. */
  broken: z.object({ kind: z.enum(['turn', 'history']), commit: text, reason: text }).optional(),
  /** Settings that were pushed but not approved. The ones in force are those of the commit `approved`. */
  proposal: z.object({ commit: text, approved: text, problem: text.optional() }).optional(),
  mayBePublic: flag.optional(),
  /** The team's branch. A side branch carries a copy of the record, and this tells it from the real one. */
  branch: text.optional(),
  /** Whether any commit has been signed. Until then, pushed settings need no approval. */
  isSigned: flag.optional(),
  /** The latest request ids. Chat messages have a list of their own, so that busy agents cannot push them out. */
  handled: z.object({ requests: text, messages: text }),
});

export type Finding = z.infer<typeof findingSchema>;
export type Step = z.infer<typeof stepSchema>;
export type KeptOn = z.infer<typeof keptOnSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type DayUsage = z.infer<typeof dayUsageSchema>;
export type Spending = z.infer<typeof spendingSchema>;
export type LimitPart = z.infer<typeof limitPartSchema>;
export type Source = z.infer<typeof sourceSchema>;
export type Owner = z.infer<typeof ownerSchema>;
export type Leg = z.infer<typeof legSchema>;
export type Order = z.infer<typeof orderSchema>;
export type Mail = z.infer<typeof mailSchema>;
export type Seat = z.infer<typeof seatSchema>;
export type Agent = z.infer<typeof agentSchema>;
export type Schedule = z.infer<typeof scheduleSchema>;
export type Standing = z.infer<typeof standingSchema>;

/** Everything that the rules know. It holds open orders and unread mail only, so it does not grow with history. */
export interface State extends Standing {
  settings: Settings;
  turn: Order | null;
  queue: Order[];
  mail: Mail[];
}

function newAgent(name: string): Agent {
  return { name, signals: 0, seen: 0, signs: 0, wakes: 0, interrupts: 0 };
}

/** One entry for each agent of the settings, in their order. */
export function alignAgents(agents: Agent[], settings: Settings): Agent[] {
  return settings.agents.map(({ name }) => agents.find((agent) => agent.name === name) ?? newAgent(name));
}

export function newState(settings: Settings): State {
  return {
    settings,
    turn: null,
    queue: [],
    mail: [],
    isPaused: false,
    next: { order: 1, mail: 1, event: 1, schedule: 1 },
    agents: alignAgents([], settings),
    channels: [],
    schedules: [],
    notes: { fact: 0, decision: 0 },
    acceptedFindings: [],
    signedOut: [],
    handled: { requests: '', messages: '' },
  };
}
