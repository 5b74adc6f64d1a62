import type { Message } from '../chat/port.ts';
import { FILES_FOLDER } from '../record/layout.ts';
import { type Edits, fileOf } from '../record/trees.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import { HOUR_MS } from '../rules/units.ts';
import type { Prepared } from '../team/build-commit.ts';
import { execute } from '../team/execute.ts';
import { cardOf } from '../verbs/invoke.ts';
import { checkOwnersWords } from '../verbs/owners-words.ts';
import { type Attachment, type Card, note } from '../views/card.ts';
import { paragraphs, quoted } from '../views/markdown.ts';
import type { Alerting } from './alerting.ts';
import { downloadAll } from './downloads.ts';
import type { Privacy } from './privacy.ts';
import type { TeamChat } from './team-chat.ts';

interface EntriesOptions {
  chat: TeamChat;
  alerting: Alerting;
  privacy: Privacy;
}

const QUOTE_CHARS = 2000;
export const NOT_AN_OWNER = 'Only an owner can steer this team, so nothing was done.';

function textOf({ text, edit }: Message, paths: string[], answered: string | undefined): string {
  return paragraphs(
    edit === undefined ? text : `Correction to an earlier message: ${text}`,
    paths.map((path) => `Attached: ${path}`).join('\n'),
    answered && `In reply to:\n${quoted(answered.slice(0, QUOTE_CHARS))}`,
  );
}

/** Turns one message into an entry, or says why not. The same message has no second effect. */
export class Entries {
  readonly #options: EntriesOptions;
  readonly #strangersTold = new Map<string, number>();

  constructor(options: EntriesOptions) {
    this.#options = options;
  }

  /** Throws if the record cannot be written now. */
  async take(message: Message): Promise<void> {
    const { chat, privacy } = this.#options;
    const place = chat.channels.placeOf(message.channel);
    if (!place) return;
    const id = [chat.platform, message.channel, message.id, message.edit].join(':');
    const tell = (about: string, card: Card, mentions = [message.author.id]): void => {
      const letter = { to: place.agent, key: `${about}:${id}`, card, mentions, mayExist: true };
      chat.inBackground('Could not answer a reply', chat.post(letter));
    };

    if (!chat.owners.includes(message.author.id)) {
      if (this.#shouldTellStranger(message)) tell('stranger', note(`${message.author.name}: ${NOT_AN_OWNER}`), []);
      return;
    }
    await privacy.untilRecordable(chat.lease.lost);
    const { saved, problems } = await downloadAll(message.files);
    if (problems.length > 0) tell('files', note(...problems));
    if (message.text.trim() === '' && saved.length === 0) return;
    const objection = checkOwnersWords(chat.team, message.text, saved);
    const refusal = objection ?? (await this.#record(id, message, place.agent, saved));
    if (refusal && refusal.why !== 'duplicate') tell('refused', cardOf(refusal, chat.connection.prefix));
  }

  /** Once an hour in each channel. */
  #shouldTellStranger({ author, channel }: Message): boolean {
    for (const [other, toldAt] of this.#strangersTold) {
      if (Date.now() - toldAt > HOUR_MS) this.#strangersTold.delete(other);
    }
    const stranger = `${author.id}:${channel}`;
    if (this.#strangersTold.has(stranger)) return false;
    this.#strangersTold.set(stranger, Date.now());
    return true;
  }

  /** A message that was refused for its credential must not get in as a quotation. */
  #quotationOf({ parent }: Message): string | undefined {
    if (!parent || parent.text.trim() === '') return undefined;
    return checkOwnersWords(this.#options.chat.team, parent.text) ? undefined : parent.text;
  }

  async #record(
    id: string,
    message: Message,
    channelAgent: string | undefined,
    saved: Attachment[],
  ): Promise<Refusal | undefined> {
    const { chat, alerting } = this.#options;
    const { prefix } = chat.connection;
    const { team, platform } = chat;
    const { parent, author } = message;
    const alert = parent && alerting.find(({ posts }) => posts.some((post) => post.message?.id === parent.id));
    const question = Number(/^question:(\d+)$/.exec(alert?.key ?? '')?.[1]) || undefined;
    const answered = question ? undefined : this.#quotationOf(message);
    const source = { platform, channel: message.channel, id: message.id };

    const outcome = await execute(team, {
      id,
      by: { kind: 'owner', ...author },
      async action({ state }): Promise<Prepared | Refusal> {
        const agent = alert?.raised.agent ?? channelAgent ?? state.settings.coordinator;
        if (!agent) {
          return refuseWith(
            `This team has no coordinator. Write in an agent's channel, or: ${prefix} config coordinator <agent>`,
          );
        }
        const files: Edits = new Map();
        for (const { name, bytes } of saved) {
          files.set(`${FILES_FOLDER}/${state.next.mail}/${name}`, fileOf(team.repo.objects, bytes));
        }
        const text = textOf(message, [...files.keys()], answered);
        return { action: { kind: 'entry', agent, text, source, question }, files };
      },
    });
    return outcome.kind === 'refused' ? outcome : undefined;
  }
}
