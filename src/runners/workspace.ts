import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { AgentClone } from '../record/agent-clone.ts';
import { takeOutOfClone } from '../record/agent-file.ts';
import { overwriteFile } from '../record/git-dir.ts';
import { MAIL_FOLDER, STATE_FILE } from '../record/layout.ts';
import { mergeWork } from '../record/merge.ts';
import type { Oid } from '../record/objects.ts';
import { isAncestor } from '../record/remote.ts';
import { type CloneContents, collectWork, commitWhole, outsideRecord, type Work } from '../record/work.ts';
import { openOrder } from '../rules/queries.ts';
import type { ActionOf } from '../rules/request.ts';
import { keptPlace, placeOnHost } from '../rules/runs.ts';
import type { Finding, Order } from '../rules/state.ts';
import { commitToKeep, type Kept, keep, keptContents } from '../team/keep.ts';
import type { Team } from '../team/team.ts';
import { BOTH_VERSIONS } from '../views/findings.ts';

const labelSchema = z.object({
  /** The order whose work is in the clone. */
  order: z.number().optional(),
  /** The commit of that work which is known to be kept or landed. */
  kept: z.string().optional(),
  /** A digest of the other commits that are known to be kept. */
  aside: z.string().optional(),
});
type Label = z.infer<typeof labelSchema>;
const LABEL_CHARS = 160;
const HEAD_START_MS = 15;

/** What was in the clone and has just been kept. The record has yet to say so. */
export interface Leftover extends Partial<Kept>, Pick<ActionOf<'run-ended'>, 'aside'> {
  order?: number;
  label: Label;
}

export interface Preparing {
  /** A conversation settles a conflict in its files. A script cannot, and starts afresh. */
  settlesConflicts: boolean;
  record(leftover: Leftover): Promise<void>;
}

interface Found {
  contents: CloneContents;
  work: Work;
}

const LEFT_AS_IT_IS = 'Your clone is as you left it, and not up to date, so that you can put it right.';

function readLabel(file: string): Label {
  // A power cut can leave it empty.
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return text === '' ? {} : labelSchema.parse(JSON.parse(text));
}

function conflictWarning(paths: string[], { whole }: Work, isInView: boolean): string {
  const cause = `Someone else changed ${paths.join(', ')}, which you had changed too.`;
  const fate = isInView ? BOTH_VERSIONS : 'You start afresh on the newest version.';
  return `${cause} ${fate} To read your earlier attempt: git show ${whole}:<path>`;
}

/** Whether moving the clone would take away what its agent has been told to put right. */
function needsMending({ obstacles = [], unfit = [] }: CloneContents): boolean {
  return obstacles.length + unfit.length > 0;
}

/** An agent's clone, and the care that no work in it is ever dropped. */
export class Workspace {
  readonly clone: AgentClone;
  /** What the forge last said when it refused this clone's work. */
  lastRefusal: Finding | undefined;
  readonly #team: Team;
  readonly #agent: string;
  readonly #labelFile: string;
  #label: Label;
  /** Saves reading the clone on the way from one agent's `done` to the next one's prompt. */
  #isClean = false;
  /** Where files were moved that git cannot store, until the record says so. */
  #setAside: string[] = [];

  constructor(team: Team, agent: string, dir: string) {
    this.#team = team;
    this.#agent = agent;
    this.#labelFile = join(dir, 'label.json');
    this.#label = readLabel(this.#labelFile);
    this.clone = new AgentClone(team.repo, join(dir, 'clone'), join(dir, 'git'), agent);
  }

  /**
   * Brings the clone to the tip, with the order's earlier work in it. All else in it is kept and recorded first.
   * Returns a warning if the clone is not what the agent would expect.
   */
  async prepare(order: Order | undefined, { settlesConflicts, record }: Preparing): Promise<string | undefined> {
    const found = await this.#inspect();
    const goesOn = found !== undefined && this.#holdsWorkOn(order);
    if (goesOn && needsMending(found.contents)) return LEFT_AS_IT_IS;

    const { tip } = this.#team.snapshot;
    const hasOwnWork = goesOn && outsideRecord(found.work.changes).length > 0;
    const earlier = hasOwnWork ? found.work : await this.#keptWork(order, tip);
    const merged =
      earlier && (await mergeWork(this.#team.repo, { base: earlier.base, changed: earlier.whole, onto: tip }));
    const conflicts = merged?.conflicts.map(({ path }) => path) ?? [];
    const isCarried = hasOwnWork && conflicts.length === 0;
    const leftover = found && (await this.#keepLeftover(found, { takesWork: !isCarried, takesFiles: true }));
    if (leftover) await record(leftover);

    this.#isClean = false;
    await this.clone.moveTo(
      tip,
      found?.contents,
      conflicts.length === 0 || settlesConflicts ? merged?.tree : undefined,
    );
    this.#setLabel({ order: order?.id, kept: (hasOwnWork && leftover?.kept) || order?.kept });
    if (order?.kept && !earlier) return 'Your earlier work on this order is on another machine, so you start afresh.';
    return earlier && conflicts.length > 0 ? conflictWarning(conflicts, earlier, settlesConflicts) : undefined;
  }

  /** Takes the clone as it is if it lacks nothing but mail, which a conversation is told anyway. */
  async takeAsItIs(): Promise<boolean> {
    const behind = this.#isClean ? await this.clone.behind(this.#team.snapshot.tip) : undefined;
    if (!behind?.every(({ path }) => path === STATE_FILE || path.startsWith(`${MAIL_FOLDER}/`))) return false;
    this.#isClean = false;
    this.#setLabel({});
    return true;
  }

  /** The work in `contents` is on the branch now. The clone stays as it is until its next run. */
  async landed(contents: CloneContents, isIdle: boolean): Promise<void> {
    const whole = await commitWhole(this.#team.repo.objects, contents, this.#agent);
    this.#setLabel({ kept: whole, aside: this.#label.aside });
    if (!isIdle || contents.aside?.length) return;
    await this.#makeWay();
    await this.#writeOff(contents, whole);
  }

  /** Keeps whatever is neither landed nor kept. Nothing may be running in the clone. */
  async leftover(): Promise<Leftover | undefined> {
    if (!this.#isClean) await this.#makeWay();
    const found = await this.#inspect();
    if (!found) return undefined;
    const { order } = this.#label;
    const isOpen = order !== undefined && openOrder(this.#team.state, order)?.agent === this.#agent;
    const leftover = await this.#keepLeftover(found, { takesWork: true, takesFiles: !isOpen });
    if (!leftover && !isOpen && !needsMending(found.contents)) await this.#writeOff(found.contents, found.work.whole);
    return leftover;
  }

  noteKept(kept: string): void {
    this.#setLabel({ ...this.#label, kept });
  }

  noteRecorded({ label }: Leftover): void {
    this.#setAside = [];
    this.#setLabel(label);
  }

  /** The next agent waits for its clone and nobody waits for this one, so that one gets the processor first. */
  async #makeWay(): Promise<void> {
    const { turn } = this.#team.state;
    if (turn && turn.agent !== this.#agent) await sleep(HEAD_START_MS);
  }

  /** Nothing in the clone is worth keeping any more. */
  async #writeOff(contents: CloneContents, whole: Oid): Promise<void> {
    await this.clone.accept(contents, whole);
    this.#isClean = true;
  }

  async #keepLeftover(
    { contents, work }: Found,
    { takesWork, takesFiles }: { takesWork: boolean; takesFiles: boolean },
  ): Promise<Leftover | undefined> {
    const [team, agent, known] = [this.#team, this.#agent, this.#label];
    const main = commitToKeep(work, contents);
    const kept =
      takesWork && main !== undefined && main !== known.kept ? await keep(team, agent, main, contents) : undefined;

    const halfDone = main !== work.whole && outsideRecord(work.changes).length > 0 ? [work.whole] : [];
    const others = [...(contents.aside ?? []), ...halfDone].filter((commit) => commit !== main);
    const digest = createHash('sha256').update(others.join()).digest('hex').slice(0, 12);
    const aside: NonNullable<Leftover['aside']> = [];
    for (const commit of digest === known.aside ? [] : others) {
      if (await isAncestor(team.repo, commit, team.snapshot.tip)) continue;
      const { keptOn } = await keep(team, agent, commit, contents);
      aside.push({ place: keptPlace(agent, commit, keptOn), on: keptOn });
    }
    if (takesFiles) this.#takeOutUnfit(contents);
    aside.push(...this.#setAside.map((name) => ({ place: placeOnHost(name), on: 'host' as const })));
    if (!kept && aside.length === 0) return undefined;
    return { ...kept, order: known.order, aside, label: { ...known, kept: kept?.kept ?? known.kept, aside: digest } };
  }

  /** What git cannot store stays on this machine. Left in the clone, it would stop every later order from landing. */
  #takeOutUnfit({ unfit = [] }: CloneContents): void {
    if (unfit.length === 0) return;
    const name = `${this.#agent}-files-${Date.now()}`;
    for (const path of unfit.flatMap(({ path, gitDir }) => [path, gitDir ?? []].flat())) {
      takeOutOfClone(this.clone.dir, path, join(this.#team.keptDir, name));
    }
    this.#setAside.push(name);
  }

  /** False if another machine has worked on the order since. */
  #holdsWorkOn(order: Order | undefined): boolean {
    return (
      order !== undefined && this.#label.order === order.id && (order.kept ?? this.#label.kept) === this.#label.kept
    );
  }

  async #keptWork(order: Order | undefined, tip: Oid): Promise<Work | undefined> {
    const contents = order && (await keptContents(this.#team, order));
    return contents && collectWork(this.#team.repo, contents, tip, this.#agent);
  }

  /** Undefined if the clone is known to hold no work. */
  async #inspect(): Promise<Found | undefined> {
    if (this.#isClean || !this.clone.exists) return undefined;
    const contents = await this.clone.contents();
    // The agent may have pulled or pushed by itself, and what is on the branch is not its unfinished work.
    if (!contents.isOnBranch || contents.aside?.length) await this.#team.refresh();
    return { contents, work: await collectWork(this.#team.repo, contents, this.#team.snapshot.tip, this.#agent) };
  }

  #setLabel(label: Label): void {
    this.#label = label;
    overwriteFile(this.#labelFile, JSON.stringify(label).padEnd(LABEL_CHARS));
  }
}
