import { hostname } from 'node:os';
import type { Environment } from '../host/environment.ts';
import { watchLocalRemote } from '../host/push-watch.ts';
import { parseAddress } from '../record/address.ts';
import { fastForward, hasEdits, ownCheckout, type Place } from '../record/own-clone.ts';
import { urlOf } from '../record/remote.ts';
import type { Look } from '../record/work.ts';
import { MAX_FAILURES } from '../rules/limits.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import type { ActionOf, Actor } from '../rules/request.ts';
import type { Order } from '../rules/state.ts';
import type { Recorded } from '../team/build-commit.ts';
import type { Team } from '../team/team.ts';
import type { Desk } from '../verbs/verb.ts';
import { type CloneMemory, recall, remember } from './clone-memory.ts';

import { print } from './command.ts';

/** The clone of a conversation that somebody else runs. */
export class CloneDesk implements Desk {
  readonly #environment: Environment;
  readonly #place: Place;
  readonly #team: Team;
  readonly #by: Actor;

  constructor(environment: Environment, place: Place, team: Team, by: Actor) {
    this.#environment = environment;
    this.#place = place;
    this.#team = team;
    this.#by = by;
  }

  get whereabouts(): { who: string; where: string } {
    return { who: this.#environment.vars.USER ?? 'a conversation', where: hostname() };
  }

  get seatWanted(): string | undefined {
    return recall(this.#place).agent;
  }

  sit({ agent, id }: { agent: string; id?: string }): void {
    const { seat } = recall(this.#place);
    const hasLiveSeat = seat !== undefined && this.#team.state.agents.some((one) => one.seat?.id === seat);
    // A refusal must not unseat another conversation that works in this same folder.
    if (id === undefined && hasLiveSeat) return;
    remember(this.#place, { agent, seat: id, upstream: this.#team.repo.tracking, order: undefined });
  }

  orderInHand(): number | undefined {
    const named = this.#environment.vars.TURNBOT_ORDER;
    if (named !== undefined && !/^\d+$/.test(named)) throw new Error('TURNBOT_ORDER must be the number of an order.');
    return named === undefined ? recall(this.#place).order : Number(named);
  }

  async takeUp(order: number): Promise<string | undefined> {
    const { repo, snapshot } = this.#team;
    const unfinished = recall(this.#place).order;
    remember(this.#place, { order });
    const isCurrent = await fastForward(repo, snapshot.tip);
    const hasLeftovers = unfinished !== undefined && unfinished !== order && (await hasEdits(repo));
    if (hasLeftovers) {
      const cause = `You did not finish order ${unfinished}, and this clone still holds changes, which would land with this one.`;
      return `${cause} To set them aside: git stash --include-untracked && git pull --rebase`;
    }
    if (isCurrent) return undefined;
    return 'This clone has changes of its own, so it was not brought up to date. To get the latest work: git pull --rebase --autostash';
  }

  look(): Promise<Look> {
    return ownCheckout(this.#place, this.#team.repo).look();
  }

  async handIn(action: ActionOf<'done'> | ActionOf<'block'>): Promise<Recorded | Refusal> {
    const by = this.#by;
    if (by.kind !== 'agent') return refuse({ why: 'not-allowed', who: 'agents' });
    const place = this.#place;
    const team = this.#team;
    const earlier = recall(place).failures;
    let failures: CloneMemory['failures'];
    // A refusal changes nothing in the record, until there have been enough of them for an owner to decide.
    const failuresToRecord = ({ id, trouble }: Order): number => {
      failures = { order: id, count: (earlier?.order === id ? earlier.count : 0) + 1 };
      return failures.count >= MAX_FAILURES && !trouble ? failures.count : 0;
    };
    const checkout = ownCheckout(place, team.repo);
    const { land } = await import('../team/land.ts');
    const landing = await land(team, checkout, { by, action, failuresToRecord });
    if (landing.kind === 'refused') {
      if (landing.why === 'gates') {
        const isRecorded = (failures?.count ?? 0) >= MAX_FAILURES;
        remember(place, { failures: isRecorded ? undefined : failures });
      }
      return landing;
    }
    remember(place, { order: undefined, failures: undefined });
    // Blocked work is kept on the remote, and stays in the clone too.
    if (action.kind !== 'done') return landing;
    // The work has landed, so a clone that cannot follow must not make `done` look failed.
    await checkout.moveTo(landing.commit, landing.look).catch((error: Error) => {
      const advice = `The work has landed, but this clone could not follow (${error.message}). Run: git stash && git pull`;
      return print(process.stderr, this.#environment.redact(advice));
    });
    return landing;
  }

  async untilPush(ms: number): Promise<string | undefined> {
    const { repo, snapshot } = this.#team;
    const address = parseAddress(await urlOf(repo), this.#place.root);
    return new Promise((resolve) => {
      const wake = (tip?: string): void => {
        watcher?.close();
        clearTimeout(timer);
        resolve(tip);
      };
      const watcher = watchLocalRemote(address, repo, (tip) => {
        if (tip !== snapshot.tip) wake(tip);
      });
      const timer = setTimeout(wake, ms);
    });
  }

  async connect(client: string | undefined): Promise<string> {
    const { connect } = await import('./connect.ts');
    return connect(this.#environment, this.#place, client);
  }
}
