import { setTimeout as sleep } from 'node:timers/promises';
import type { Invocation, Listener, Message, Response } from '../chat/port.ts';
import { splitCard } from '../chat/split.ts';
import { newId } from '../record/new-id.ts';
import { foldCase } from '../rules/names.ts';
import { agentNames } from '../rules/queries.ts';
import { reasonOf } from '../rules/reason.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import { cardOf, invoke } from '../verbs/invoke.ts';
import type { Parsed } from '../verbs/parse.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call, Services } from '../verbs/verb.ts';
import { type Card, note } from '../views/card.ts';
import { redactCard } from '../views/redact-card.ts';
import type { BotParts } from './bot-parts.ts';
import { readInput } from './chat-input.ts';
import type { Connection } from './connection.ts';
import { downloadAll } from './downloads.ts';
import { NOT_AN_OWNER } from './entries.ts';
import { isOwner, type Place, Places, type Roster } from './places.ts';

const WHICH_TEAM = 'Use this in a channel of the team that you mean. If I have just started, try again in a moment.';
const HELD =
  "Strangers may be able to read this team's repository, so I did not record that yet. It is held until you have answered the alert in the team's channel. If I am restarted before then, send it again.";
/** How long a command waits for earlier replies to be recorded. */
const REPLIES_FIRST_MS = 1000;
const STARTING_MS = 5000;

function answering(sentence: string): Response {
  return { kind: 'answer', answer: async () => [note(sentence)] };
}

/** Hears one platform for all teams. A message or a command finds its team by its channel. */
export class ChatListener implements Listener {
  readonly #connection: Connection;
  readonly #roster: Roster;
  readonly #parts: BotParts;
  readonly #places: Places;

  constructor(connection: Connection, roster: Roster, parts: BotParts) {
    this.#connection = connection;
    this.#roster = roster;
    this.#parts = parts;
    this.#places = new Places(connection, roster);
  }

  message(message: Message): void {
    const hear = (): void => this.#places.of(message.channel)?.voice.replies.hear(message);
    if (this.#places.of(message.channel)) hear();
    // Its channel may be so new that the call which made it has not returned.
    else void Promise.allSettled(this.#places.teams().map(({ voice }) => voice.syncing)).then(hear);
  }

  connection(isUp: boolean): void {
    this.#connection.isUp = isUp;
    for (const { voice } of this.#places.teams()) voice.replies.readAgain();
  }

  complete(user: string, channel: string, typed: string): string[] {
    const place = this.#places.meantBy(user, channel);
    const names = place && isOwner(user, place) ? agentNames(place.reconciler.team.state) : [];
    return names.filter((name) => name.includes(foldCase(typed)));
  }

  invoke(invocation: Invocation): Response {
    const isEarly = this.#roster.isStarting() && !this.#places.of(invocation.channel);
    return isEarly ? { kind: 'answer', answer: () => this.#answerOnceStarted(invocation) } : this.#respond(invocation);
  }

  /** The chat is connected a moment before its team is led. */
  async #answerOnceStarted(invocation: Invocation): Promise<Card[]> {
    const deadline = Date.now() + STARTING_MS;
    while (this.#roster.isStarting() && !this.#places.of(invocation.channel) && Date.now() < deadline) await sleep(25);
    const response = this.#respond(invocation);
    return response.kind === 'answer' ? response.answer() : [note('I had just started. Please try again.')];
  }

  #respond(invocation: Invocation): Response {
    const { user, channel, input } = invocation;
    const place = this.#places.meantBy(user.id, channel);
    if (!place) {
      const ownsAny =
        this.#connection.owners.includes(user.id) || this.#places.teams().some((one) => isOwner(user.id, one));
      return answering(ownsAny ? WHICH_TEAM : NOT_AN_OWNER);
    }
    if (!isOwner(user.id, place)) return answering(NOT_AN_OWNER);

    const { team, alerting } = place.reconciler;
    const parsed = readInput(input, {
      state: team.state,
      prefix: this.#connection.prefix,
      channelAgent: place.agent,
      isStanding: (alert) => alerting.find(({ id }) => id === alert) !== undefined,
    });
    if (parsed.kind === 'parsed' && input.kind !== 'form' && input.kind !== 'shortcut') {
      const form = parsed.verb.form?.(parsed.given, team.state, place.agent);
      if (form) return { kind: 'form', form: { ...form, id: parsed.verb.name } };
    }
    const answer = async (): Promise<Card[]> => {
      const card = await this.#answer(invocation, place, parsed).catch((error: unknown) => {
        this.#parts.log('A command failed', error);
        return note(`That did not work: ${reasonOf(error)}`);
      });
      return splitCard(redactCard(card, team), this.#connection.chat.maxChars);
    };
    return { kind: 'answer', answer };
  }

  async #answer({ id, user, channel, input }: Invocation, place: Place, parsed: Parsed | Refusal): Promise<Card> {
    const { reconciler, voice } = place;
    const { saved: files, problems } = await downloadAll(input.kind === 'shortcut' ? input.message.files : []);
    if (problems.length > 0) return note(...problems);
    // What an owner wrote first takes effect first.
    await Promise.race([voice.replies.idle(), sleep(REPLIES_FIRST_MS, undefined, { ref: false })]);
    const call: Call = {
      id: `${voice.chat.platform}:${id}`,
      team: reconciler.team,
      by: { kind: 'owner', ...user },
      surface: 'chat',
      channelAgent: place.agent,
      isCurrent: true,
      files,
      audience: () => reconciler.privacy.audience(),
      runs: () => reconciler.runs.known,
      verbs,
      prefix: this.#connection.prefix,
      assetsDir: this.#parts.assetsDir,
      services: this.#servicesFor(place, user.id, channel),
    };
    const linked = await this.#withLinkedAgent(parsed);
    const reply = await invoke(call, linked);
    if (reply.kind === 'answer' || reply.why !== 'public') return cardOf(reply, call.prefix);

    const carryOut = async (): Promise<void> => {
      const card = cardOf(await invoke(call, linked), call.prefix);
      await voice.chat.post({ to: place.agent, key: `held:${call.id}`, card });
    };
    voice.chat.inBackground('A held command failed', reconciler.privacy.hold(reconciler.lease.lost, carryOut));
    return note(HELD);
  }

  /** A channel's name need not be its agent's: it may be respelt, renamed or bound. */
  async #withLinkedAgent(parsed: Parsed | Refusal): Promise<Parsed | Refusal> {
    if (parsed.kind !== 'parsed') return parsed;
    const link = parsed.given.agent;
    if (typeof link !== 'string' || !link.startsWith('#')) return parsed;
    const channel = await this.#connection.chat.findChannel(link.replace(/[:,]$/, ''));
    return { ...parsed, given: { ...parsed.given, agent: this.#places.of(channel ?? '')?.agent ?? link } };
  }

  #servicesFor({ reconciler, voice }: Place, user: string, here: string): Services {
    const { chat, owners } = this.#connection;
    return {
      findChannel: async (name) => {
        const id = await chat.findChannel(name ?? here);
        return id === undefined || this.#places.of(id) ? undefined : { platform: chat.platform, id };
      },
      // A team's own owners may not point the host's credentials at other repositories.
      addTeam: async (address) =>
        owners.includes(user) ? this.#roster.add(address) : refuseWith("Only the bot's own owners can add a team."),
      removeTeam: () => this.#roster.remove(reconciler),
      snooze: (alert) => reconciler.alerting.snooze(alert),
      runners: () => [...this.#parts.dispatcher.runners, ...this.#parts.pokers.keys()],
      tell: (channel, card) =>
        voice.chat.inBackground('Could not post a notice', chat.post({ channel, key: `notice:${newId()}`, card })),
    };
  }
}
