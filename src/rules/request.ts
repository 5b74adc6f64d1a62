import * as z from 'zod';
import type { Settings } from './settings.ts';
import {
  type Agent,
  type Finding,
  findingSchema,
  type KeptOn,
  keptOnSchema,
  type LimitPart,
  legSchema,
  type Order,
  type Owner,
  type Schedule,
  type Source,
  type Spending,
  type Standing,
  type Step,
} from './state.ts';

const count = z.int().nonnegative();
const text = z.string();
const seat = z.string().max(100);
const commit = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

const kept = { kept: commit.optional(), keptOn: keptOnSchema.optional() };
const handIn = {
  order: count,
  summary: text,
  result: text.optional(),
  next: text.optional(),
  isRework: z.boolean().optional(),
};

const unsignedActorSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('agent'), name: text, seat: seat.optional() }),
  /** A conversation without a seat. */
  z.object({ kind: z.literal('newcomer'), who: text }),
]);

const unsignedActionSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('assign'), agent: text, text, isFirst: z.boolean().optional() }),
  z.object({ kind: z.literal('relay'), legs: z.array(legSchema), rounds: count }),
  z.object({
    kind: z.literal('done'),
    order: count.optional(),
    summary: text,
    result: text.optional(),
    next: text.optional(),
    attach: z.array(text).max(10).optional(),
    isRework: z.boolean().optional(),
    read: z.array(count).optional(),
    /** Commits of the turn that name nobody, and are the holder's all the same. */
    claims: z.array(commit).optional(),
    /** The commit that all the gates passed on the agent's machine. */
    judged: commit.optional(),
  }),
  z.object({ kind: z.literal('block'), order: count.optional(), reason: text, ...kept }),
  /** The gates stopped a hand-in before it landed. */
  z.object({ kind: z.literal('fail-gates'), ...handIn, tries: count, findings: z.array(findingSchema), ...kept }),
  /** The work does not merge with the branch. */
  z.object({ kind: z.literal('conflict'), order: count, findings: z.array(findingSchema), ...kept }),
  /** The branch changed each time that the gates had judged the work. */
  z.object({ kind: z.literal('overtaken'), ...handIn, ...kept }),
  z.object({ kind: z.literal('mail'), agent: text, text }),
  z.object({ kind: z.literal('ask'), text, choices: z.array(text) }),
  z.object({ kind: z.literal('read'), mail: z.array(count), order: count.optional() }),
  z.object({ kind: z.literal('join'), agent: text, seat, who: text, where: text, takeOver: z.boolean() }),
]);

/** All that a commit without a signature can ask for. */
export const unsignedRequestSchema = z.object({ at: count, by: unsignedActorSchema, action: unsignedActionSchema });

export type Actor =
  | z.infer<typeof unsignedActorSchema>
  | ({ kind: 'owner' } & Owner)
  /** Only the author of a commit: git cannot tell which conversation made it. */
  | { kind: 'author'; name: string }
  | { kind: 'bot' };

type OwnerAction =
  | { kind: 'entry'; agent: string; text: string; source?: Source; question?: number }
  | { kind: 'wake'; agent?: string }
  | { kind: 'grant'; agent: string; budget: number }
  | { kind: 'permit'; question: number; verdict: 'once' | 'always' | 'deny' }
  | { kind: 'pause'; isPaused: boolean }
  | { kind: 'cancel'; order?: number; as: 'cancelled' | 'skipped' | 'reverted'; wholeRelay?: boolean }
  | { kind: 'cancel-all' }
  /** Ends an agent's run, whatever it is doing. */
  | { kind: 'stop'; agent: string }
  /** Without an agent it is the team's cap. */
  | { kind: 'lift-cap'; agent?: string; dayEndsAt: number }
  | { kind: 'move'; order: number; position: number }
  | { kind: 'reassign'; order: number; agent: string }
  | { kind: 'retry'; order: number }
  | { kind: 'accept'; order: number; notSecret?: string[] }
  | { kind: 'accept-secrets'; order: number }
  | { kind: 'not-secret'; digests: string[] }
  | { kind: 'undo'; order: Order }
  | { kind: 'whose'; order: number; isAgents: boolean }
  | { kind: 'clear-strays'; agent: string; isReverted?: boolean }
  | { kind: 'replace'; agent: string; runner: string; seat: string }
  | { kind: 'note'; note: 'fact' | 'decision' | 'file' }
  | { kind: 'schedule'; schedule: Omit<Schedule, 'id' | 'owner'> }
  | { kind: 'unschedule'; schedule: number }
  | { kind: 'configure'; settings: Settings }
  | { kind: 'repair' }
  | { kind: 'allow-public' }
  /** Signs a record whose earlier key is lost. */
  | { kind: 'adopt' };

export type RunEnding =
  | { kind: 'well' }
  | { kind: 'interrupted' }
  | { kind: 'failed'; reason: string }
  | { kind: 'stopped' }
  | { kind: 'limited'; resetsAt?: number }
  | { kind: 'capped' }
  | { kind: 'over-limit'; part: LimitPart }
  | { kind: 'signed-out'; reason: string; isUnpaid?: true };

/** All that a run has used. `orders` are those that `spent` names, as the record has them now. */
interface RunUsage {
  run: string;
  spent: Spending[];
  orders?: Order[];
}

type RunAction =
  | {
      kind: 'run-ended';
      ending: RunEnding;
      /** The order that it ran for, as the record has it now. */
      order?: Order;
      read: number[];
      said?: string;
      usage?: RunUsage;
      /** What other runs have used so far, if that is part of why this one met a cap. */
      others?: ({ agent: string } & RunUsage)[];
      kept?: string;
      keptOn?: KeptOn;
      /** What else it left behind: another branch, a stash, or files that git cannot store. */
      aside?: { place: string; on?: KeptOn }[];
    }
  | { kind: 'say'; text: string }
  | { kind: 'converse'; conversation: NonNullable<Agent['conversation']> }
  | { kind: 'ask-permission'; action: string }
  | { kind: 'use-verdict'; action: string };

type BotAction =
  | { kind: 'register'; channels: Standing['channels']; launch: { agent: string; seat: string }[]; isStart?: boolean }
  /** `tip` is the merge that brought the step onto the branch. */
  | {
      kind: 'committed';
      step: Step;
      author?: string;
      tip?: string;
      hasWork: boolean;
      tampered: string[];
      order?: number;
    }
  /** Commits that name nobody, in the turn of an external agent. */
  | { kind: 'unnamed'; step: Step; work?: Order['unnamedWork'] }
  /** Some of those count as the holder's. `steps` are all of its order's now. */
  | { kind: 'claim'; steps: Step[]; dispute?: Order['dispute'] }
  /** The gates have judged work that was pushed. Their findings are in the request. */
  | { kind: 'verdict'; order: number; commit: string }
  | { kind: 'report-undone'; paths: string[] }
  | { kind: 'set-broken'; broken: Standing['broken'] }
  | { kind: 'propose'; proposal: Standing['proposal'] }
  | { kind: 'park'; order: number; cause: NonNullable<Order['parked']> }
  /** An agent that was absent is back, or a worker can run it again. */
  | { kind: 'found'; agent: string }
  | { kind: 'fire'; schedule: number; dueAt: number; nextDueAt?: number }
  | { kind: 'retime'; schedule: number; dueAt: number; timeZone: string }
  | ({ kind: 'spent'; agent: string } & RunUsage)
  | { kind: 'report-stall'; agent: string; forMs: number }
  /** Changes nothing of its own: it lets time take effect, and signs what was absorbed. */
  | { kind: 'settle' };

export type Action = z.infer<typeof unsignedActionSchema> | OwnerAction | RunAction | BotAction;
export type ActionOf<Kind extends Action['kind']> = Extract<Action, { kind: Kind }>;

export interface Request {
  /** A request whose id was handled lately changes nothing. Plain commits have none. */
  id?: string;
  by: Actor;
  action: Action;
  /** What the gates say of the work. It is never taken from a commit. */
  findings?: Finding[];
  /** For a hand-in whose work is on the branch: the commit that the gates have yet to judge. */
  awaitsGates?: string;
  /** The closed order that `relay.previous` names, for a rework. */
  earlierLeg?: Order;
}

export const BOT: Actor = { kind: 'bot' };
