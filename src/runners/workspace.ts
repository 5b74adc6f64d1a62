import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { keeping, keptLook } from '../land.ts';
import { AgentClone } from '../record/agent-clone.ts';
import { replaceFile } from '../record/mirror.ts';
import type { RefUpdate } from '../record/remote.ts';
import { collectWork, type Look, outsideRecord, rebaseChanges, type Work } from '../record/work.ts';
import type { Order } from '../rules/state.ts';
import type { Team } from '../team.ts';

/** The order whose work is in the clone, and that order's kept work as this machine last knew it. */
const labelSchema = z.object({ order: z.number().optional(), kept: z.string().optional() });
type Label = z.infer<typeof labelSchema>;

export interface Leftover {
  order?: number;
  kept: string;
  refs: RefUpdate[];
}

/** An agent's clone, and the care that no work in it is ever dropped. */
export class Workspace {
  readonly clone: AgentClone;
  readonly #team: Team;
  readonly #agent: string;
  readonly #labelFile: string;
  #label: Label;
  /** Saves a look at the clone on the way from one agent's `done` to the next one's prompt. */
  #isClean = false;

  constructor(team: Team, agent: string, dir: string) {
    this.#team = team;
    this.#agent = agent;
    this.#labelFile = join(dir, 'label.json');
    this.#label = existsSync(this.#labelFile)
      ? labelSchema.parse(JSON.parse(readFileSync(this.#labelFile, 'utf8') || '{}'))
      : {};
    this.clone = new AgentClone(team.repo, join(dir, 'clone'), join(dir, 'git'), agent);
  }

  /**
   * Brings the clone to the tip, with the order's earlier work in it. Other work is handed to `keep` before it goes.
   * Returns a warning if some of the earlier work no longer fits.
   */
  async prepare(order: Order | undefined, keep: (leftover: Leftover) => Promise<void>): Promise<string | undefined> {
    const { repo } = this.#team;
    const found = this.#isClean || !this.clone.exists ? undefined : await this.#inspect();
    const label = this.#label;
    const isSameOrder =
      order !== undefined && label.order === order.id && (order.kept === undefined || order.kept === label.kept);
    let earlier = isSameOrder && found && outsideRecord(found.work.changes).length > 0 ? found.work : undefined;
    const leftover = found && !earlier && this.#leftoverOf(found.work);
    if (leftover) await keep(leftover);

    const { tip } = this.#team.snapshot;
    const kept = order && !earlier ? await keptLook(this.#team, order) : undefined;
    if (kept) earlier = await collectWork(repo, kept, tip, this.#agent);
    const { edits, conflicts } = await rebaseChanges(repo, outsideRecord(earlier?.changes ?? []), tip);
    const superseded = earlier && conflicts.length > 0 && !kept ? this.#leftoverOf(earlier) : undefined;
    if (superseded) await keep(superseded);

    this.#isClean = false;
    await this.clone.moveTo(tip, found?.look, edits);
    this.#setLabel({ order: order?.id, kept: superseded?.kept ?? order?.kept });
    if (conflicts.length === 0) return undefined;
    return `Someone else changed ${conflicts.join(', ')}, so your earlier edits there were set aside. See them with: git show ${earlier?.whole}:<path>`;
  }

  /** Everything in `look` is on the branch now. */
  async landed(look: Look, isIdle: boolean): Promise<void> {
    await this.clone.moveTo(this.#team.snapshot.tip, look);
    this.#setLabel({});
    this.#isClean = isIdle;
  }

  /** Work that is neither landed nor kept. Nothing may be running in the clone. */
  async leftover(): Promise<Leftover | undefined> {
    if (this.#isClean || !this.clone.exists) return undefined;
    const { look, work } = await this.#inspect();
    this.#isClean = look.isOnBranch === true && look.uncommitted.length === 0;
    return this.#leftoverOf(work);
  }

  noteKept(kept: string): void {
    this.#setLabel({ ...this.#label, kept });
  }

  async #inspect(): Promise<{ look: Look; work: Work }> {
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
    replaceFile(this.#labelFile, JSON.stringify(label));
  }
}
