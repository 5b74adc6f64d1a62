import { createHash } from 'node:crypto';
import { diffSettings } from '../record/settings.ts';
import { netChange } from '../record/steps.ts';
import { type Alert, agentOfAlert, orderOfAlert } from '../rules/alert.ts';
import { type AlertEnding, endingOf } from '../rules/alert-endings.ts';
import { agentOf, openOrder } from '../rules/queries.ts';
import type { Action } from '../rules/request.ts';
import { signsOf } from '../rules/stalls.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../rules/units.ts';
import type { Team } from '../team/team.ts';
import { textChanges } from '../verbs/changes.ts';
import { alertCard, gistOf } from '../views/alerts/alert-card.ts';
import { type Card, plainText } from '../views/card.ts';
import { isQuietHour } from '../views/time.ts';
import { AlertPosts } from './alert-posts.ts';
import type { Lease } from './lease.ts';
import type { Raised } from './ledger.ts';
import type { TeamChat } from './team-chat.ts';

const REMINDER_MINUTES = [30, 120, 360, 720];
const DAY_MINUTES = 1440;
const SNOOZE_MS = 8 * HOUR_MS;
const RETRIED_KEPT = 20;
const GIST_CHARS = 300;
const STRAY_FILES_SHOWN = 10;

interface AlertingOptions {
  team: Team;
  lease: Lease;
  chats: TeamChat[];
  runners(): string[];
  /** Whether what failed in this kind of outage has been seen to work. True for any other cause. */
  hasWorked(cause: string): boolean;
  /** A second route to the phone. */
  push(title: string, text: string): void;
}

/** What an owner must see before accepting it. Settings are compared by line, since every character counts there. */
async function diffOf({ repo, state }: Team, alert: Alert): Promise<string | undefined> {
  const { objects } = repo;
  if (alert.cause !== 'proposal' && alert.cause !== 'stray') return undefined;
  const { diffText } = await import('../views/diff.ts');
  if (alert.cause === 'stray') {
    const changed = await netChange(repo, agentOf(state, alert.agent).strays ?? []);
    return diffText(await textChanges(objects, changed.slice(0, STRAY_FILES_SHOWN)));
  }
  const changed = await diffSettings(objects, alert.proposal.approved, alert.proposal.commit);
  return diffText(await textChanges(objects, changed), () => false);
}

/** Speaks only when what stands differs from what was last said. */
export class Alerting {
  readonly #options: AlertingOptions;
  readonly #posts: AlertPosts[];

  constructor(options: AlertingOptions) {
    this.#options = options;
    this.#posts = options.chats.map((chat) => new AlertPosts(chat));
  }

  /** The standing alert that a button or a thread belongs to. */
  find(test: (raised: Raised) => boolean): { key: string; raised: Raised } | undefined {
    const [key, raised] = Object.entries(this.#options.lease.ledger.alerts).find(([, one]) => test(one)) ?? [];
    return key && raised ? { key, raised } : undefined;
  }

  snooze(id: string): void {
    const raised = this.find((one) => one.id === id)?.raised;
    if (!raised) return;
    raised.remindAt = Date.now() + SNOOZE_MS;
    raised.isUnheard = false;
    this.#options.lease.touch(true);
  }

  /**
   * While `hidesStalls`, the bot cannot tell whether the agents' problems stand, so their alerts are left as they are.
   * Returns what the record should learn of the stalls that ended.
   */
  async update(alerts: Alert[], hidesStalls: boolean, now: number): Promise<Action[]> {
    const { lease, hasWorked } = this.#options;
    const reports: Action[] = [];
    for (const alert of alerts) await this.#keepUp(alert, now);
    for (const [key, raised] of Object.entries(lease.ledger.alerts)) {
      const { agent, stalledSinceMs } = raised;
      if (alerts.some((alert) => alert.key === key) || (hidesStalls && agent) || !hasWorked(key)) continue;
      const ending = await this.#endingOf(key, raised);
      delete lease.ledger.alerts[key];
      for (const posts of this.#posts) posts.end(raised, ending);
      if (ending === 'retried' && raised.order)
        lease.ledger.retried = [...lease.ledger.retried, raised].slice(-RETRIED_KEPT);
      if (agent && stalledSinceMs !== undefined) {
        reports.push({ kind: 'report-stall', agent, forMs: lease.clockMs() - stalledSinceMs });
      }
      lease.touch(true);
    }
    await this.#endRetried();
    for (const posts of this.#posts) posts.markResolved();
    return reports;
  }

  async #endRetried(): Promise<void> {
    const { team, lease } = this.#options;
    for (const raised of lease.ledger.retried.filter(({ order = 0 }) => !openOrder(team.state, order))) {
      const ending = await this.#endingOf('', raised);
      lease.ledger.retried = lease.ledger.retried.filter((other) => other !== raised);
      for (const posts of this.#posts) posts.end(raised, ending);
      lease.touch();
    }
  }

  async #endingOf(key: string, { agent, order: id, signs }: Raised): Promise<AlertEnding> {
    const { team, lease, runners } = this.#options;
    const [cause = ''] = key.split(':');
    const order = id === undefined ? undefined : await team.order(id);
    return endingOf({ cause, agent, order, signs }, team.state, { signs: lease.ledger.signs, runners: runners() });
  }

  /** Raises it, reminds of it, or sends what a crash left unsent. */
  async #keepUp(alert: Alert, now: number): Promise<void> {
    const { lease, team, push } = this.#options;
    const isQuiet = isQuietHour(team.state.settings, now);
    const known = lease.ledger.alerts[alert.key];
    // No reminder is that far away, unless the clock was ahead when it was set.
    const isTime = known !== undefined && (now >= known.remindAt || known.remindAt > now + 2 * DAY_MS);
    const isDue = known !== undefined && !isQuiet && (known.isUnheard || isTime);
    if (known && !isDue && this.#posts.every((posts) => posts.isSent(known))) return;

    const card = await this.#cardOf(alert);
    const raised = known ?? this.#raise(alert, card, now);
    if (isDue) raised.reminders += 1;
    if (isDue || !known) {
      raised.isUnheard = isQuiet;
      raised.remindAt = now + (REMINDER_MINUTES[raised.reminders] ?? DAY_MINUTES) * MINUTE_MS;
      if (!isQuiet) push(team.state.settings.name, plainText(card));
    }
    for (const posts of this.#posts) posts.send(raised, card, now);
    lease.touch(true);
  }

  #raise(alert: Alert, card: Card, now: number): Raised {
    const { lease, team } = this.#options;
    const agent = team.state.agents.find(({ name }) => name === agentOfAlert(alert));
    const raised = {
      id: this.#nextId(alert, now),
      agent: agent?.name,
      order: orderOfAlert(alert),
      signs: agent && signsOf(team.state, agent, lease.ledger),
      gist: team.redact(gistOf(alert, card)).slice(0, GIST_CHARS),
      raisedAt: now,
      remindAt: now,
      reminders: 0,
      isUnheard: false,
      stalledSinceMs: 'forMs' in alert ? lease.clockMs() - alert.forMs : undefined,
      posts: [],
    };
    lease.ledger.alerts[alert.key] = raised;
    return raised;
  }

  /**
   * The same after a crash, so that the post is found again. The ledger cannot be saved during an outage, so there the
   * count alone might name the post of an earlier one, and nobody would be told.
   */
  #nextId({ key, cause }: Alert, now: number): string {
    const { ledger } = this.#options.lease;
    const occurrence = cause === 'remote' || cause === 'record' ? now : ledger.alertsRaised++;
    return createHash('sha256').update(`${key}#${occurrence}`).digest('hex').slice(0, 8);
  }

  async #cardOf(alert: Alert): Promise<Card> {
    const { team, runners } = this.#options;
    return alertCard(alert, { state: team.state, runners: runners(), diff: await diffOf(team, alert) });
  }
}
