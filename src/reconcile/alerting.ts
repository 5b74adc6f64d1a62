import { createHash } from 'node:crypto';
import { diffSettings } from '../record/settings.ts';
import { type Alert, agentOfAlert } from '../rules/alert.ts';
import type { Action } from '../rules/request.ts';
import type { Team } from '../team.ts';
import { textChanges } from '../verbs/changes.ts';
import { alertCard, resolvedCard, stillCard } from '../views/alerts.ts';
import { type Card, lineText, plainText } from '../views/card.ts';
import { isQuietHour } from '../views/time.ts';
import type { Lease } from './lease.ts';
import type { Raised } from './ledger.ts';
import type { TeamChat } from './team-chat.ts';

const MINUTE_MS = 60_000;
const REMINDER_MINUTES = [30, 120, 360, 720, 1440];
const SNOOZE_MS = 8 * 60 * MINUTE_MS;
const POSTS_KEPT = 8;

interface AlertingOptions {
  team: Team;
  lease: Lease;
  chats: TeamChat[];
  runners(): string[];
  /** A second route to the phone. */
  push(title: string, text: string): void;
}

/** Speaks only when what stands differs from what was last said. */
export class Alerting {
  readonly #options: AlertingOptions;
  readonly #sending = new WeakMap<Raised['posts'][number], Promise<unknown>>();

  constructor(options: AlertingOptions) {
    this.#options = options;
  }

  /** The standing alert that a button or a thread belongs to. */
  find(test: (raised: Raised) => boolean): { key: string; raised: Raised } | undefined {
    const [key, raised] = Object.entries(this.#options.lease.ledger.alerts).find(([, one]) => test(one)) ?? [];
    return key && raised ? { key, raised } : undefined;
  }

  snooze(id: string): void {
    const raised = this.find((one) => one.id === id)?.raised;
    if (raised) Object.assign(raised, { remindAt: Date.now() + SNOOZE_MS, isUnheard: false });
    this.#options.lease.touch(true);
  }

  /**
   * While `isBlind`, the bot cannot tell whether the team's own problems stand, so they are left as they are.
   * Returns what the record should learn of the stalls that ended.
   */
  async update(alerts: Alert[], isBlind: boolean, now: number): Promise<Action[]> {
    const { lease, team } = this.#options;
    const isQuiet = isQuietHour(team.state.settings, now);
    const reports: Action[] = [];
    for (const [key, raised] of Object.entries(lease.ledger.alerts)) {
      if (alerts.some((alert) => alert.key === key) || (isBlind && raised.agent)) continue;
      this.#resolve(key, raised);
      const { agent, stalledSinceMs } = raised;
      if (agent && stalledSinceMs !== undefined)
        reports.push({ kind: 'report-stall', agent, forMs: lease.clockMs() - stalledSinceMs });
    }
    for (const alert of alerts) {
      const known = lease.ledger.alerts[alert.key];
      const isDue = known !== undefined && !isQuiet && (known.isUnheard || now >= known.remindAt);
      if (known && !isDue && this.#options.chats.every((chat) => this.#isSent(known, chat))) continue;
      const card = await this.#cardOf(alert);
      const raised = known ?? this.#raise(alert, card, now);
      if (isDue) raised.reminders += 1;
      if (isDue || !known) {
        raised.isUnheard = isQuiet;
        raised.remindAt = now + (REMINDER_MINUTES[raised.reminders] ?? 1440) * MINUTE_MS;
        if (!isQuiet) this.#options.push(team.state.settings.name, team.redact(plainText(card)));
      }
      for (const chat of this.#options.chats) this.#send(chat, raised, card, now);
      lease.touch(true);
    }
    return reports;
  }

  #raise(alert: Alert, card: Card, now: number): Raised {
    const { lease, team } = this.#options;
    const { ledger } = lease;
    const id = createHash('sha256')
      .update(`${alert.key}#${ledger.alertsRaised++}`)
      .digest('hex')
      .slice(0, 8);
    const stalledSinceMs = 'forMs' in alert ? lease.clockMs() - alert.forMs : undefined;
    const said =
      alert.cause === 'question' ? `The ${alert.agent} asked: ${alert.question.text}` : lineText(card.lines[0] ?? []);
    const gist = team
      .redact(said)
      .split(/(?<=\.) (?=[A-Z])/, 1)
      .join('')
      .slice(0, 300);
    const raised = {
      id,
      agent: agentOfAlert(alert),
      gist,
      raisedAt: now,
      remindAt: now,
      reminders: 0,
      isUnheard: false,
      stalledSinceMs,
      posts: [],
    };
    ledger.alerts[alert.key] = raised;
    return raised;
  }

  async #cardOf(alert: Alert): Promise<Card> {
    const { team, runners } = this.#options;
    const context = { state: team.state, runners: runners() };
    if (alert.cause !== 'proposal') return alertCard(alert, context);
    const { objects } = team.repo;
    const { diffText } = await import('../views/diff.ts');
    const changes = await textChanges(
      objects,
      await diffSettings(objects, alert.proposal.approved, alert.proposal.commit),
    );
    return alertCard(alert, { ...context, diff: diffText(changes, () => false) });
  }

  #latestPost({ posts, reminders }: Raised, { platform }: TeamChat): Raised['posts'][number] | undefined {
    return posts.find((post) => post.platform === platform && post.reminder === reminders);
  }

  #isSent(raised: Raised, chat: TeamChat): boolean {
    const post = this.#latestPost(raised, chat);
    return post !== undefined && (post.message !== undefined || this.#sending.has(post));
  }

  #send(chat: TeamChat, raised: Raised, card: Card, now: number): void {
    if (this.#isSent(raised, chat)) return;
    const { id, agent, reminders } = raised;
    const post = this.#latestPost(raised, chat) ?? { platform: chat.platform, reminder: reminders };
    raised.posts = [...raised.posts.filter((other) => other !== post), post].slice(-POSTS_KEPT);
    // The id in front makes a button harmless once its alert is over.
    const buttons = [...(card.buttons ?? []), { label: 'Snooze', action: `snooze ${id}` }].map((button) => ({
      ...button,
      action: `!${id} ${button.action}`,
    }));
    const full = { ...(reminders > 0 ? stillCard(card, now - raised.raisedAt) : card), buttons };
    const mentions = raised.isUnheard ? [] : chat.owners;
    const sending = chat
      .post({ to: agent, key: `alert:${id}:${reminders}`, card: full, mentions, isUrgent: true, mayExist: true })
      .then((message) => {
        post.message = message;
        chat.lease.touch(true);
      });
    this.#sending.set(post, sending);
    chat.inBackground('Could not post an alert', sending);
  }

  #resolve(key: string, raised: Raised): void {
    const { lease, chats } = this.#options;
    delete lease.ledger.alerts[key];
    lease.touch(true);
    for (const post of raised.posts) {
      const chat = chats.find(({ platform }) => platform === post.platform);
      const marking = async (): Promise<unknown> => {
        await this.#sending.get(post);
        return post.message && chat?.edit(post.message, resolvedCard(raised.gist));
      };
      chat?.inBackground('Could not mark an alert resolved', marking());
    }
  }
}
