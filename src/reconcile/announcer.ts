import { basename } from 'node:path';
import { entryAt, isRegular } from '../record/trees.ts';
import type { Event } from '../rules/event.ts';
import { LIMITS } from '../rules/limits.ts';
import { reasonOf } from '../rules/reason.ts';
import { announcementOf } from '../views/announcements.ts';
import { type Attachment, type Card, note } from '../views/card.ts';
import { isQuietHour } from '../views/time.ts';
import type { TeamChat } from './team-chat.ts';

/** Posts each of the record's events once. A lost signal is simply an event that has not been posted yet. */
export class Announcer {
  readonly #chat: TeamChat;
  readonly #assetsDir: string;
  readonly #webPage: string | undefined;
  /** Events up to this one may have been posted just before a crash. */
  #inherited: number | undefined;
  #taken: number;

  constructor(chat: TeamChat, assetsDir: string, webPage: string | undefined) {
    this.#chat = chat;
    this.#assetsDir = assetsDir;
    this.#webPage = webPage;
    this.#taken = chat.ledger.posted;
  }

  /** Resolves once the new events are in the outbox. */
  async announce(): Promise<void> {
    const { team, ledger } = this.#chat;
    const last = team.state.next.event - 1;
    this.#inherited ??= last;
    if (last <= this.#taken) return;
    const fresh: Event[] = [];
    for await (const event of team.events()) {
      if (event.seq <= this.#taken) break;
      fresh.push(event);
      if (event.seq === this.#taken + 1) break;
    }
    // History may have been cut, and what is gone cannot be waited for.
    const first = fresh.at(-1)?.seq ?? last + 1;
    if (ledger.posted === this.#taken) ledger.posted = first - 1;
    this.#taken = first - 1;
    for (const event of fresh.reverse()) {
      if (!ledger.postedBeyond.includes(event.seq) && event.seq > ledger.posted) {
        const { posted } = await this.#send(event, event.seq <= this.#inherited);
        const noted = posted.then(() => this.#notePosted(event.seq));
        this.#chat.inBackground('Could not post a signal', noted);
      }
      this.#taken = event.seq;
    }
  }

  /** The promise inside resolves once it has gone out. */
  async #send(event: Event, mayExist: boolean): Promise<{ posted: Promise<unknown> }> {
    const chat = this.#chat;
    const { team, platform, outbox } = chat;
    if ((event.kind === 'entry' || event.kind === 'read') && event.source?.platform === platform) {
      return { posted: outbox.react(event.source, event.kind === 'entry' ? 'recorded' : 'read') };
    }
    const letter = { key: `event:${event.seq}:${event.at}`, mayExist };
    if (event.kind === 'digest') {
      const { composeDigest } = await import('../verbs/digest.ts');
      const failed = (error: unknown): Card => note(`I could not put the digest together: ${reasonOf(error)}`);
      const composing = composeDigest(team, this.#assetsDir, event.at).catch(failed);
      return { posted: composing.then((card) => chat.post({ ...letter, card })) };
    }
    const announcement = announcementOf(event, team.state, this.#webPage);
    if (!announcement) return { posted: Promise.resolve() };
    const { to, from, card, notify } = announcement;
    const addressee = chat.owners.filter((owner) => owner === notify?.owner);
    const owners = addressee.length > 0 ? addressee : chat.owners;
    const mentions = notify && !isQuietHour(team.state.settings, Date.now()) ? owners : undefined;
    const files = await this.#attachmentsOf(event);
    return { posted: chat.post({ ...letter, to, from, mentions, card: { ...card, files } }) };
  }

  async #attachmentsOf(event: Event): Promise<Attachment[] | undefined> {
    if (event.kind !== 'done' || event.attach.length === 0 || !event.commit) return undefined;
    const { objects } = this.#chat.team.repo;
    const files: Attachment[] = [];
    for (const path of event.attach.slice(0, 5)) {
      const entry = await entryAt(objects, event.commit, path);
      const bytes = isRegular(entry) ? await objects.read(entry.oid) : undefined;
      if (bytes && bytes.length <= LIMITS.attachmentBytes) files.push({ name: basename(path), bytes });
    }
    return files;
  }

  #notePosted(seq: number): void {
    const { ledger, lease } = this.#chat;
    const beyond = new Set([...ledger.postedBeyond, seq]);
    while (beyond.delete(ledger.posted + 1)) ledger.posted += 1;
    ledger.postedBeyond = [...beyond].filter((later) => later > ledger.posted);
    lease.touch();
  }
}
