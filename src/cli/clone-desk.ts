import { hostname } from 'node:os';
import type { Environment } from '../host/environment.ts';
import { watchLocalRemote } from '../host/push-watch.ts';
import { parseAddress } from '../record/address.ts';
import { commitsBetween } from '../record/history.ts';
import { OwnCheckout } from '../record/own-checkout.ts';
import { fastForward, isOwnWorkInTheWay, type Place } from '../record/own-clone.ts';
import { urlOf } from '../record/remote.ts';
import { type CloneContents, collectWork, outsideRecord } from '../record/work.ts';
import { MAX_FAILURES, titleOf } from '../rules/limits.ts';
import { reasonOf } from '../rules/reason.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { ActionOf, Actor } from '../rules/request.ts';
import { keptPlace } from '../rules/runs.ts';
import type { Order } from '../rules/state.ts';
import type { Recorded } from '../team/build-commit.ts';
import type { Team } from '../team/team.ts';
import type { Desk } from '../verbs/verb.ts';
import { plural } from '../views/numbers.ts';
import { type CloneMemory, recall, remember } from './clone-memory.ts';

import { print } from './command.ts';

const LINES_LISTED = 10;

/** The clone of a conversation that somebody else runs. */
export class CloneDesk implements Desk {
  readonly #environment: Environment;
  readonly #place: Place;
  readonly #team: Team;
  readonly #by: Actor;
  readonly #checkout: OwnCheckout;

  constructor(environment: Environment, place: Place, team: Team, by: Actor) {
    this.#environment = environment;
    this.#place = place;
    this.#team = team;
    this.#by = by;
    this.#checkout = new OwnCheckout(place, team.repo);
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
    const { order: inHand, blocked } = recall(this.#place);
    const unfinished = inHand ?? blocked;
    const setAside = unfinished !== undefined && unfinished !== order ? await this.#setAside(unfinished) : undefined;
    remember(this.#place, { order, blocked: undefined });
    if (setAside) return setAside;
    const obstacle = await fastForward(repo, snapshot.tip);
    if (obstacle === undefined) return undefined;
    if (!isOwnWorkInTheWay(obstacle)) return `This clone was not brought up to date. Git says: ${obstacle}`;
    return 'This clone has changes of its own, which will land with this order, so it was not brought up to date. To get the latest work: git pull --rebase --autostash';
  }

  /** What an earlier order left must not land with this one: an owner may have dropped it, or landed it already. */
  async #setAside(order: number): Promise<string | undefined> {
    const { repo, snapshot } = this.#team;
    const agent = 'name' in this.#by ? this.#by.name : '';
    const [contents, sideBranch] = await Promise.all([this.contents(), this.#checkout.sideBranch()]);
    const work = await collectWork(repo, contents, snapshot.tip, agent);
    if (outsideRecord(work.changes).length === 0) return undefined;
    const cause = `This clone still held changes from order ${order}.`;
    if (contents.obstacles?.length)
      return `${cause} Abort its unfinished git command and drop them, or they land with this one.`;

    const ref = keptPlace(agent, work.whole);
    await repo.git.run(['update-ref', ref, work.whole]);
    await this.#checkout.moveTo(snapshot.tip, { isOnSideBranch: sideBranch !== undefined });
    return `${cause} They are kept here as ${ref}, and the clone is up to date. If you need them again: git merge --squash ${ref}`;
  }

  contents(): Promise<CloneContents> {
    return this.#checkout.contents();
  }

  async remarks(): Promise<string[]> {
    const edited = await this.#checkout.editedSubmodules();
    return edited.map(
      (path) => `Your edits inside the submodule ${path} are not part of the work, and stay in this clone.`,
    );
  }

  async handIn(action: ActionOf<'done'> | ActionOf<'block'>): Promise<Recorded | Refusal> {
    const by = this.#by;
    if (by.kind !== 'agent') return refuse({ why: 'not-allowed', who: 'agents' });
    const place = this.#place;
    const [contents, sideBranch] = await Promise.all([this.contents(), this.#checkout.sideBranch()]);
    const warning =
      sideBranch && action.kind === 'done' ? await this.#warnOfSideBranch(sideBranch, contents, by.name) : undefined;
    if (warning) return warning;

    const earlier = recall(place).failures;
    let failures: CloneMemory['failures'];
    // A refusal changes nothing in the record, until there have been enough of them for an owner to decide.
    const failuresToRecord = ({ id, trouble }: Order): number => {
      failures = { order: id, count: (earlier?.order === id ? earlier.count : 0) + 1 };
      return failures.count >= MAX_FAILURES && !trouble ? failures.count : 0;
    };
    const { HandIn } = await import('../team/land.ts');
    const handIn = new HandIn(this.#team, { by, action, contents, failuresToRecord });
    const outcome = await handIn.land();
    const isOnSideBranch = sideBranch !== undefined;
    if (outcome.kind === 'recorded') {
      const blocked = action.kind === 'block' ? outcome.before.turn?.id : undefined;
      remember(place, { order: undefined, blocked, failures: undefined, warnedAt: undefined });
      // Blocked work is kept, and stays in the clone too.
      if (action.kind === 'done')
        await this.#follow(outcome.commit, { isOnSideBranch }, 'The work has landed, but this');
    } else if (outcome.why === 'gates') {
      remember(place, { failures: (failures?.count ?? 0) >= MAX_FAILURES ? undefined : failures });
    } else if (outcome.why === 'conflict' && handIn.toResolve) {
      const { tip, files } = handIn.toResolve;
      return { ...outcome, isInView: await this.#follow(tip, { files, isOnSideBranch }, 'This') };
    }
    return outcome;
  }

  /** A branch that was pushed by itself may be meant for review, so the first `done` only says what it would land. */
  async #warnOfSideBranch(side: string, contents: CloneContents, agent: string): Promise<Refusal | undefined> {
    const team = this.#team;
    if (recall(this.#place).warnedAt === contents.head) return undefined;
    await team.refresh();
    const { repo, snapshot } = team;
    const { base, changes } = await collectWork(repo, contents, snapshot.tip, agent);
    const paths = outsideRecord(changes).map(({ path }) => path);
    if (paths.length === 0) return undefined;

    remember(this.#place, { warnedAt: contents.head });
    const commits = (await commitsBetween(repo, base, contents.head)).map(({ message }) => titleOf(message));
    const listed = (items: string[]): string[] => items.slice(0, LINES_LISTED).map((item) => `- ${item}`);
    const lines = [
      `Nothing has landed. This clone is on the branch ${side}, and the team works on ${repo.branch}.`,
      `\`done\` would land ${plural(commits.length, 'commit')} on ${repo.branch}:`,
      ...listed(commits),
      `With what is uncommitted, that changes ${plural(paths.length, 'file')}:`,
      ...listed(paths),
      `To land that, run \`done\` again. To leave it on ${side}, first run: git switch ${repo.branch}`,
    ];
    return refuseWith(lines.join('\n'));
  }

  /** The record is written by now, so a clone that cannot follow must not make `done` look failed. */
  async #follow(tip: string, how: Parameters<OwnCheckout['moveTo']>[1], opening: string): Promise<boolean> {
    try {
      await this.#checkout.moveTo(tip, how);
      return true;
    } catch (error) {
      const advice = `${opening} clone could not follow (${reasonOf(error)}). Run: git stash && git pull`;
      await print(process.stderr, this.#environment.redact(advice));
      return false;
    }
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
