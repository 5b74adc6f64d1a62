import type { Input, Invocation, Listener, Message, Response, VerbSpec } from '../chat/port.ts';
import { splitCard } from '../chat/split.ts';
import { foldCase, typedName } from '../rules/names.ts';
import { agentNames } from '../rules/queries.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import { cardOf, invoke, verbsOn } from '../verbs/invoke.ts';
import { misuse, type Parsed, parse } from '../verbs/parse.ts';
import { verbs } from '../verbs/registry.ts';
import { type Call, parametersOf, type Services } from '../verbs/verb.ts';
import { wordsOfLine } from '../verbs/words.ts';
import { type Card, note } from '../views/card.ts';
import { redactCard } from '../views/redact-card.ts';
import type { BotParts } from './bot-parts.ts';
import type { Reconciler } from './reconciler.ts';
import { downloadAll, NOT_AN_OWNER } from './replies.ts';
import type { Connection } from './team-chat.ts';
import type { Voice } from './voice.ts';

/** The teams that this bot leads, and the means to change which it serves. */
export interface Roster {
  led(): Reconciler[];
  add: Services['addTeam'];
  remove(team: Reconciler): Promise<Refusal | undefined>;
}

interface Served {
  team: Reconciler;
  voice: Voice;
  agent?: string;
}

/** The verbs as a platform must register them. What a channel or a form can supply is never required. */
export function verbSpecs(): VerbSpec[] {
  return verbs.flatMap((verb) => {
    const isTyped = verb.surfaces.includes('chat');
    if (!isTyped && !verb.shortcut) return [];
    const isLenient = verb.form !== undefined || verb.positional?.[0] === 'agent';
    const options = parametersOf(verb).map(({ name, description, kind, isOptional }) => ({
      name,
      description,
      kind,
      required: !isOptional && !isLenient,
    }));
    return { name: verb.name, description: verb.summary, options, shortcut: verb.shortcut, isShortcutOnly: !isTyped };
  });
}

function answering(...sentences: string[]): Response {
  return { kind: 'answer', answer: async () => [note(...sentences)] };
}

/** Hears one platform for all teams. A message or a command finds its team by its channel. */
export class ChatListener implements Listener {
  readonly #connection: Connection;
  readonly #roster: Roster;
  readonly #parts: BotParts;
  readonly #prefix: string;

  constructor(connection: Connection, roster: Roster, parts: BotParts) {
    this.#connection = connection;
    this.#roster = roster;
    this.#parts = parts;
    this.#prefix = parts.prefixOn(connection.chat.platform);
  }

  message(message: Message): void {
    this.#find(message.channel)?.voice.replies.hear(message);
  }

  connection(isUp: boolean): void {
    this.#connection.isUp = isUp;
    for (const { voice } of this.#all()) {
      voice.replies.fallBehind();
      voice.replies.catchUp();
    }
  }

  complete(user: string, channel: string, typed: string): string[] {
    const served = this.#servedFor(user, channel);
    const names = served?.voice.chat.owners.includes(user) ? agentNames(served.team.team.state) : [];
    return names.filter((name) => name.includes(foldCase(typed)));
  }

  invoke(invocation: Invocation): Response {
    const { user, channel, input } = invocation;
    const served = this.#servedFor(user.id, channel);
    const owns =
      this.#all().some(({ voice }) => voice.chat.owners.includes(user.id)) || this.#connection.owners.includes(user.id);
    if (!served)
      return answering(
        owns
          ? 'Use this in a channel of the team that you mean. If I have just started, try again in a moment.'
          : NOT_AN_OWNER,
      );
    if (!served.voice.chat.owners.includes(user.id)) return answering(NOT_AN_OWNER);

    const parsed = this.#read(input, served);
    const { state } = served.team.team;
    if (parsed.kind === 'parsed' && input.kind !== 'form' && input.kind !== 'shortcut') {
      const form = parsed.verb.form?.(parsed.given, state, served.agent);
      if (form) return { kind: 'form', form: { ...form, id: parsed.verb.name } };
    }
    const answer = async (): Promise<Card[]> => {
      const card = await this.#answer(invocation, served, parsed).catch((error: unknown) => {
        this.#parts.log('A command failed', error);
        return note(`That did not work: ${error instanceof Error ? error.message : String(error)}`);
      });
      return splitCard(redactCard(card, served.team.team.redact), this.#connection.chat.maxChars);
    };
    return { kind: 'answer', answer };
  }

  #all(): Served[] {
    return this.#roster
      .led()
      .flatMap((team) =>
        team.voices.filter(({ chat }) => chat.connection === this.#connection).map((voice) => ({ team, voice })),
      );
  }

  #find(channel: string): Served | undefined {
    for (const served of this.#all()) {
      const place = served.voice.chat.placeOf(channel);
      if (place) return { ...served, ...place };
    }
    return undefined;
  }

  /** Outside the teams' channels, the user's only team is meant. */
  #servedFor(user: string, channel: string): Served | undefined {
    const theirs = (): Served[] => this.#all().filter(({ voice }) => voice.chat.owners.includes(user));
    return this.#find(channel) ?? (theirs().length === 1 ? theirs()[0] : undefined);
  }

  #read(input: Input, { team, agent }: Served): Parsed | Refusal {
    const prefix = this.#prefix;
    if (input.kind === 'text') {
      const { state } = team.team;
      const namesAgent = (word: string): boolean =>
        word.startsWith('#') || typedName(agentNames(state), word, state.settings.name) !== undefined;
      return parse(wordsOfLine(input.text.trim() || 'assign'), {
        verbs: verbsOn(verbs, 'chat'),
        prefix,
        namesAgent: agent ? namesAgent : undefined,
      });
    }
    if (input.kind === 'button') {
      const [, alert, line = ''] = /^(?:!(\w+) )?(.*)$/s.exec(input.action) ?? [];
      if (alert && !team.alerting.find(({ id }) => id === alert)) return refuse({ why: 'outdated' });
      return parse(wordsOfLine(line), { verbs: verbsOn(verbs, 'chat', 'button'), prefix });
    }
    const verb = verbsOn(verbs, 'chat', 'button').find(
      ({ name }) => name === (input.kind === 'form' ? input.id : input.verb),
    );
    if (!verb) return misuse('There is no such command.', prefix);
    if (input.kind === 'form') return { kind: 'parsed', verb, given: verb.fromForm?.(input.answers) ?? input.answers };
    return { kind: 'parsed', verb, given: input.kind === 'options' ? input.options : { text: input.message.text } };
  }

  async #answer({ id, user, channel, input }: Invocation, served: Served, parsed: Parsed | Refusal): Promise<Card> {
    const { team, voice } = served;
    const { saved: files, problems } = await downloadAll(input.kind === 'shortcut' ? input.message.files : []);
    if (problems.length > 0) return note(...problems);
    // What an owner wrote first takes effect first.
    await Promise.race([voice.replies.idle(), new Promise((resolve) => setTimeout(resolve, 1000).unref())]);
    const call: Call = {
      ...{ id: `${voice.chat.platform}:${id}`, files, verbs, prefix: this.#prefix, assetsDir: this.#parts.assetsDir },
      team: team.team,
      by: { kind: 'owner', ...user },
      surface: 'chat',
      channelAgent: served.agent,
      isCurrent: true,
      services: this.#servicesFor(served, user.id, channel),
    };
    return cardOf(await invoke(call, await this.#withLinkedAgent(parsed)), this.#prefix);
  }

  /** A channel's name need not be its agent's: it may be respelt, renamed or bound. */
  async #withLinkedAgent(parsed: Parsed | Refusal): Promise<Parsed | Refusal> {
    const link = parsed.kind === 'parsed' ? parsed.given.agent : undefined;
    if (parsed.kind !== 'parsed' || typeof link !== 'string' || !link.startsWith('#')) return parsed;
    const channel = await this.#connection.chat.findChannel(link.replace(/[:,]$/, ''));
    return { ...parsed, given: { ...parsed.given, agent: this.#find(channel ?? '')?.agent ?? link } };
  }

  #servicesFor({ team }: Served, user: string, here: string): Services {
    const { chat, owners } = this.#connection;
    return {
      findChannel: async (name) => {
        const id = await chat.findChannel(name ?? here);
        return id === undefined || this.#find(id) ? undefined : { platform: chat.platform, id };
      },
      // A team's own owners may not point the host's credentials at other repositories.
      addTeam: async (address) =>
        owners.includes(user)
          ? this.#roster.add(address)
          : refuse({ why: 'other', message: "Only the bot's own owners can add a team." }),
      removeTeam: () => this.#roster.remove(team),
      snooze: (alert) => team.alerting.snooze(alert),
      isPrivate: async () => (await team.privacy.isPrivate()) !== false,
    };
  }
}
