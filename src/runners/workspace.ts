import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { AgentClone } from '../record/agent-clone.ts';
import { moveAgentFile } from '../record/agent-file.ts';
import { overwriteFile } from '../record/git-dir.ts';
import { MAIL_FOLDER, STATE_FILE } from '../record/layout.ts';
import type { Oid } from '../record/objects.ts';
import { rebaseChanges } from '../record/rebase.ts';
import type { RefUpdate } from '../record/remote.ts';
import { collectWork, type Look, outsideRecord, type Work } from '../record/work.ts';
import type { Order } from '../rules/state.ts';
import { keptLook } from '../team/judge.ts';
import { keeping } from '../team/land.ts';
import type { Team } from '../team/team.ts';

/** The order whose work is in the clone, and the commit of the work that is known to be kept or landed. */
const labelSchema = z.object({ order: z.number().optional(), kept: z.string().optional() });
type Label = z.infer<typeof labelSchema>;
const LABEL_CHARS = 100;
const HEAD_START_MS = 15;

export interface Leftover {
  order?: number;
  kept: string;
  refs: RefUpdate[];
}

function readLabel(file: string): Label {
  // A power cut can leave it empty.
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return text === '' ? {} : labelSchema.parse(JSON.parse(text));
}

function conflictWarning(paths: string[], { whole }: Work): string {
  const cause = `Someone else changed ${paths.join(', ')}, so your earlier edits there were set aside.`;
  return `${cause} See them with: git show ${whole}:<path>`;
}

/** An agent's clone, and the care that no work in it is ever dropped. */
export class Workspace {
  readonly clone: AgentClone;
  readonly #team: Team;
  readonly #agent: string;
  readonly #dir: string;
  readonly #labelFile: string;
  #label: Label;
  /** Saves a look at the clone on the way from one agent's `done` to the next one's prompt. */
  #isClean = false;

  constructor(team: Team, agent: string, dir: string) {
    this.#team = team;
    this.#agent = agent;
    this.#dir = dir;
    this.#labelFile = join(dir, 'label.json');
    this.#label = readLabel(this.#labelFile);
    this.clone = new AgentClone(team.repo, join(dir, 'clone'), join(dir, 'git'), agent);
  }

  /**
   * Brings the clone to the tip, with the order's earlier work in it. Other work is handed to `keep` before it goes.
   * Returns a warning if some of the earlier work no longer fits.
   */
  async prepare(order: Order | undefined, keep: (leftover: Leftover) => Promise<void>): Promise<string | undefined> {
    const found = await this.#inspect();
    const unfinished = found && this.#belongsTo(order, found.work) ? found.work : undefined;
    const leftover = found && !unfinished ? this.#leftoverOf(found.work) : undefined;
    if (leftover) await keep(leftover);
    if (found && order && order.id !== this.#label.order) this.#setAsideUnfit(found.look);

    const { tip } = this.#team.snapshot;
    const earlier = unfinished ?? (await this.#keptWork(order, tip));
    const { edits, conflicts } = await rebaseChanges(this.#team.repo, outsideRecord(earlier?.changes ?? []), tip);
    const superseded = unfinished && conflicts.length > 0 ? this.#leftoverOf(unfinished) : undefined;
    if (superseded) await keep(superseded);

    this.#isClean = false;
    await this.clone.moveTo(tip, found?.look, edits);
    this.#setLabel({ order: order?.id, kept: superseded?.kept ?? order?.kept });
    return earlier && conflicts.length > 0 ? conflictWarning(conflicts, earlier) : undefined;
  }

  /** Takes the clone as it is if it lacks nothing but mail, which a conversation is told anyway. */
  async takeAsItIs(): Promise<boolean> {
    const behind = this.#isClean ? await this.clone.behind(this.#team.snapshot.tip) : undefined;
    if (!behind?.every(({ path }) => path === STATE_FILE || path.startsWith(`${MAIL_FOLDER}/`))) return false;
    this.#isClean = false;
    this.#setLabel({});
    return true;
  }

  /** Everything in `look` is on the branch now. The clone stays as it is until its next run. */
  async landed(look: Look, isIdle: boolean): Promise<void> {
    const work = await collectWork(this.#team.repo, look, this.#team.snapshot.tip, this.#agent);
    this.#setLabel({ kept: work.whole });
    if (!isIdle) return;
    await this.#makeWay();
    await this.#writeOff(look, work);
  }

  /** Work that is neither landed nor kept. Nothing may be running in the clone. */
  async leftover(): Promise<Leftover | undefined> {
    if (!this.#isClean) await this.#makeWay();
    const found = await this.#inspect();
    if (!found) return undefined;
    const { look, work } = found;
    const leftover = this.#leftoverOf(work);
    if (!leftover && !look.unfit?.length) await this.#writeOff(look, work);
    return leftover;
  }

  noteKept(kept: string): void {
    this.#setLabel({ ...this.#label, kept });
  }

  /** The next agent waits for its clone and nobody waits for this one, so that one gets the processor first. */
  async #makeWay(): Promise<void> {
    const { turn } = this.#team.state;
    if (turn && turn.agent !== this.#agent) await sleep(HEAD_START_MS);
  }

  /** Nothing in the clone is worth keeping any more. */
  async #writeOff(look: Look, work: Work): Promise<void> {
    await this.clone.accept(look, work.whole);
    this.#isClean = true;
  }

  /** What git cannot keep stays on this machine. Left in the clone, it would stop every later order from landing. */
  #setAsideUnfit({ unfit = [] }: Look): void {
    const folder = join(this.#dir, 'set-aside', String(Date.now()));
    for (const { path } of unfit) moveAgentFile(this.clone.dir, path, folder);
  }

  /** False if another machine has worked on the order since. */
  #belongsTo(order: Order | undefined, work: Work): boolean {
    if (!order || this.#label.order !== order.id || outsideRecord(work.changes).length === 0) return false;
    return order.kept === undefined || order.kept === this.#label.kept;
  }

  async #keptWork(order: Order | undefined, tip: Oid): Promise<Work | undefined> {
    const look = order && (await keptLook(this.#team, order));
    return look && collectWork(this.#team.repo, look, tip, this.#agent);
  }

  /** Undefined if the clone is known to hold no work. */
  async #inspect(): Promise<{ look: Look; work: Work } | undefined> {
    if (this.#isClean || !this.clone.exists) return undefined;
    const look = await this.clone.look();
    // The agent may have pulled or pushed by itself, and what is on the branch is not its unfinished work.
    if (!look.isOnBranch) await this.#team.refresh();
    return { look, work: await collectWork(this.#team.repo, look, this.#team.snapshot.tip, this.#agent) };
  }

  #leftoverOf(work: Work): Leftover | undefined {
    const { kept, refs } = keeping(this.#agent, work);
    return kept === undefined || kept === this.#label.kept ? undefined : { order: this.#label.order, kept, refs };
  }

  #setLabel(label: Label): void {
    this.#label = label;
    overwriteFile(this.#labelFile, JSON.stringify(label).padEnd(LABEL_CHARS));
  }
}
