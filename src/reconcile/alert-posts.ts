import type { AlertEnding } from '../rules/alert-endings.ts';
import { endedCard, stillCard } from '../views/alerts/alert-card.ts';
import type { Card } from '../views/card.ts';
import type { ChatLedger, Raised } from './ledger.ts';
import type { TeamChat } from './team-chat.ts';

type AlertPost = Raised['posts'][number];
type Resolution = ChatLedger['resolutions'][number];

const POSTS_KEPT = 8;

/** The messages of a team's alerts on one platform. */
export class AlertPosts {
  readonly #chat: TeamChat;
  readonly #sending = new WeakMap<AlertPost, Promise<void>>();
  readonly #marking = new WeakSet<Resolution>();

  constructor(chat: TeamChat) {
    this.#chat = chat;
  }

  /** Whether its latest reminder is out, or on its way. */
  isSent(raised: Raised): boolean {
    const post = this.#latestPost(raised);
    return post !== undefined && (post.message !== undefined || this.#sending.has(post));
  }

  send(raised: Raised, card: Card, now: number): void {
    if (this.isSent(raised)) return;
    const chat = this.#chat;
    const { id, agent, reminders } = raised;
    const post = this.#latestPost(raised) ?? { platform: chat.platform, reminder: reminders };
    raised.posts = [...raised.posts.filter((other) => other !== post), post].slice(-POSTS_KEPT);

    const offered = [...(card.buttons ?? []), { label: 'Snooze', action: `snooze ${id}` }];
    const buttons = offered.map((button) => ({ ...button, action: `!${id} ${button.action}` }));
    const wording = reminders > 0 ? stillCard(card, now - raised.raisedAt) : card;
    const posting = chat.post({
      to: agent,
      key: `alert:${id}:${reminders}`,
      card: { ...wording, buttons },
      mentions: raised.isUnheard ? [] : chat.owners,
      isUrgent: true,
      mayExist: true,
    });
    const sending = posting.then((message) => {
      post.message = message;
      chat.lease.touch(true);
    });
    this.#sending.set(post, sending);
    chat.inBackground('Could not post an alert', sending);
  }

  /** The edits are noted in the ledger until they are made, so that a restart does not leave an alert looking open. */
  end({ posts, gist }: Raised, ending: AlertEnding): void {
    const { ledger, platform } = this.#chat;
    for (const post of posts.filter((one) => one.platform === platform)) {
      const note = (): void => {
        if (post.message) ledger.resolutions.push({ message: post.message, gist, ending });
        this.markResolved();
      };
      const sending = post.message ? undefined : this.#sending.get(post);
      if (sending) this.#chat.inBackground('Could not mark an alert resolved', sending.then(note));
      else note();
    }
  }

  markResolved(): void {
    for (const resolution of this.#chat.ledger.resolutions) {
      if (this.#marking.has(resolution)) continue;
      this.#marking.add(resolution);
      this.#chat.inBackground('Could not mark an alert resolved', this.#mark(resolution));
    }
  }

  async #mark(resolution: Resolution): Promise<void> {
    const { ledger, lease } = this.#chat;
    await this.#chat.edit(resolution.message, endedCard(resolution.ending, resolution.gist));
    ledger.resolutions = ledger.resolutions.filter((other) => other !== resolution);
    lease.touch();
  }

  #latestPost({ posts, reminders }: Raised): AlertPost | undefined {
    return posts.find((post) => post.platform === this.#chat.platform && post.reminder === reminders);
  }
}
