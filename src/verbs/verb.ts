import * as z from 'zod';
import type { Audience } from '../record/publicity.ts';
import type { CloneContents } from '../record/work.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { ActionOf, Actor } from '../rules/request.ts';
import type { State } from '../rules/state.ts';
import type { LiveRun } from '../rules/usage.ts';
import type { Recorded } from '../team/build-commit.ts';
import type { Team } from '../team/team.ts';
import type { Attachment, Card, Form } from '../views/card.ts';

/** `button` is for a verb that is reached only from a card, a form or a message shortcut. */
export type Surface = 'chat' | 'button' | 'cli' | 'mcp';
export type Role = 'owner' | 'agent' | 'newcomer';

/** The clone from which a conversation calls. */
export interface Desk {
  /** The order that `done` means when none is named. */
  orderInHand(): number | undefined;
  /** Called before an order is shown. Brings the clone up to date, and returns a warning if it could not. */
  takeUp(order: number): Promise<string | undefined>;
  contents(): Promise<CloneContents>;
  /** What the agent should know about what `done` would take from this clone, or did. */
  remarks?(): Promise<string[]>;
  handIn(action: ActionOf<'done'> | ActionOf<'block'>): Promise<Recorded | Refusal>;
  /** Remembers which seat this clone has, or asked for in vain. Absent in a clone of the bot's. */
  sit?(seat: { agent: string; id?: string }): void;
  /** The seat that it asked for in vain, whose holder it may write to. */
  seatWanted?: string;
  /** Resolves after this long, or sooner with the new tip if a push can be seen arriving. */
  untilPush?(ms: number): Promise<string | undefined>;
  /** Offers to set this clone up for Claude Code and Codex, and says what came of it. */
  connect?(client: string | undefined): Promise<string>;
  /** Who and where, for the others to read. */
  whereabouts?: { who: string; where: string };
}

/** What only a running bot can do. */
export interface Services {
  /** A channel that nobody has yet, by its name, or else the one that the call came from. */
  findChannel(name: string | undefined): Promise<{ platform: string; id: string } | undefined>;
  addTeam(address: string): Promise<string | Refusal>;
  removeTeam(): Promise<Refusal | undefined>;
  snooze(alert: string): void;
  /** The runners that some machine offers now. */
  runners(): string[];
  /** Posts in a channel by its id, also in one that is no longer the team's. */
  tell(channel: string, card: Card): void;
}

export interface KnownRuns {
  running: LiveRun[];
  /** They died, and the record has yet to count what they used. */
  lost: LiveRun[];
}

export interface Call {
  team: Team;
  by: Actor;
  surface: Surface;
  /** What this caller types before a verb. */
  prefix: string;
  verbs: Verb[];
  assetsDir: string;
  /** The process keeps the team up to date, so a reader need not ask the remote, which may be hanging. */
  isCurrent?: boolean;
  /** Names the call for good, so that a second delivery changes nothing. */
  id?: string;
  /** The agent in whose channel it was typed. */
  channelAgent?: string;
  /** The files of the message on which a shortcut was used. */
  files?: Attachment[];
  desk?: Desk;
  /** The team's runs that are going on, as far as this process knows of them. */
  runs?(): KnownRuns;
  services?: Services;
  /** Who would read an owner's words. Undefined while the remote does not answer. */
  audience?(): Promise<Audience | undefined>;
  /** Aborts when the caller has gone. */
  signal?: AbortSignal;
}

export interface Answer {
  kind: 'answer';
  card: Card;
  /** Runs once the card has been shown, so that nothing counts as read which was never printed. */
  afterwards?(): Promise<unknown>;
}

export type Reply = Answer | Refusal;

export interface Verb<Args extends z.ZodObject = z.ZodObject> {
  /** One word, or a group and a word. */
  name: string;
  /** At most 100 characters, for Discord. */
  summary: string;
  callers: Role[];
  surfaces: Surface[];
  args: Args;
  /** The arguments that are typed without a name, in order. If the last is text, it takes the rest of the line. */
  positional?: Extract<keyof z.input<Args>, string>[];
  /** The verb that its group's name alone stands for. */
  isGroupDefault?: boolean;
  /** It only reads, so the caller fetches first. A write finds out by itself that it is behind. */
  isReadOnly?: boolean;
  /** The label of a message shortcut that calls it with the message as `text`. */
  shortcut?: string;
  /** The fields of a form to open instead, in chat, when too little was typed. */
  form?(given: Partial<Record<string, unknown>>, state: State, channelAgent?: string): Omit<Form, 'id'> | undefined;
  /** Turns a form's answers into arguments. Without it, each field is the argument of its name. */
  fromForm?(answers: Record<string, string>): Record<string, unknown>;
  run(call: Call, args: z.output<Args>): Promise<Reply>;
}

export function defineVerb<Args extends z.ZodObject>(verb: Verb<Args>): Verb<Args> {
  return verb;
}

export const EVERYWHERE: Surface[] = ['chat', 'cli', 'mcp'];
export const FOR_PEOPLE: Surface[] = ['chat', 'cli'];
export const ANYONE: Role[] = ['owner', 'agent', 'newcomer'];

export const agentArg = z.string().trim().min(1);
export const orderArg = z.coerce.number('give an order number, such as 42').int().positive();
export const noArgs = z.object({});
