import { isUtf8 } from 'node:buffer';
import PQueue from 'p-queue';
import type { Hit, SecretScanner } from '../gates/scanner.ts';
import type { ScriptHost } from '../gates/script-verdicts.ts';
import { secretsInFile } from '../gates/secrets.ts';
import { eventsBack } from '../record/history.ts';
import type { Oid } from '../record/objects.ts';
import { fetchTip, type PushResult, push, type RefUpdate, type Repository } from '../record/remote.ts';
import { readOrder } from '../record/state-files.ts';
import { isText } from '../record/texts.ts';
import type { Event } from '../rules/event.ts';
import { openOrder } from '../rules/queries.ts';
import type { Order, State } from '../rules/state.ts';
import { absorb, load } from './absorb/absorb.ts';
import type { Reader, Snapshot } from './absorb/snapshot.ts';

/** The leading bot's way to the remote, on which each write moves its lease too. */
interface Lead {
  push(updates: RefUpdate[]): Promise<PushResult>;
}

export interface TeamOptions extends Reader {
  scripts: ScriptHost;
  /** Where work stays that the remote will not take. */
  keptDir: string;
  /** How long a bot's lease lasts. */
  leaseMs: number;
  /** Stands before everything that is pushed or posted. */
  scanner: SecretScanner;
}

/** One team's branch as this process believes it. It changes only through `execute` and `refresh`. */
export class Team implements Reader {
  readonly repo: Repository;
  readonly key: string | undefined;
  readonly scripts: ScriptHost;
  readonly keptDir: string;
  readonly leaseMs: number;
  /** Set once this process leads the team. */
  lead: Lead | undefined;
  readonly #turns = new PQueue({ concurrency: 1 });
  readonly #landings = { withScripts: new PQueue({ concurrency: 1 }), without: new PQueue({ concurrency: 1 }) };
  readonly #listeners = new Set<() => void>();
  readonly #scanner: SecretScanner;
  #snapshot: Snapshot;

  private constructor(options: TeamOptions, snapshot: Snapshot) {
    this.repo = options.repo;
    this.key = options.key;
    this.scripts = options.scripts;
    this.#scanner = options.scanner;
    this.keptDir = options.keptDir;
    this.leaseMs = options.leaseMs;
    this.#snapshot = snapshot;
  }

  /** As of `tip`, with no trip to the remote. */
  static async at(options: TeamOptions, tip: Oid): Promise<Team> {
    return new Team(options, await load(options, tip));
  }

  get snapshot(): Snapshot {
    return this.#snapshot;
  }

  get state(): State {
    return this.#snapshot.state;
  }

  /** But for what an owner has said is no secret. */
  readonly findSecrets = (text: string): Hit[] => this.#scanner.find(text, this.state.notSecret);

  readonly redact = (text: string): string => this.#scanner.redact(text, this.state.notSecret);

  /** Undefined if the file holds a secret, and is no text from which that could be taken out. */
  readonly redactFile = (bytes: Uint8Array): Uint8Array | undefined => {
    if (secretsInFile(this.findSecrets, bytes).length === 0) return bytes;
    return isText(bytes) && isUtf8(bytes) ? Buffer.from(this.redact(new TextDecoder().decode(bytes))) : undefined;
  };

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** One reader or writer of the remote at a time, so that the snapshot only moves forward. */
  exclusively<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.#turns.add(task);
  }

  /**
   * Hand-ins are judged and pushed one after another, so that none makes another's verdict stale. Those that need
   * scripts have a line of their own. Neither line holds up any other write.
   */
  inLine<Result>(needsScripts: boolean, task: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    // A signal ends the wait for a place. A task that has begun must see to it itself, since it may be pushing.
    const waiting = new AbortController();
    const leave = (): void => waiting.abort(signal?.reason);
    signal?.addEventListener('abort', leave);
    const start = (): Promise<Result> => {
      signal?.removeEventListener('abort', leave);
      return task();
    };
    return this.#landings[needsScripts ? 'withScripts' : 'without'].add(start, { signal: waiting.signal });
  }

  /** Only inside `exclusively`. */
  push(updates: RefUpdate[]): Promise<PushResult> {
    return this.lead ? this.lead.push(updates) : push(this.repo, updates);
  }

  /** Only inside `exclusively`. */
  adopt(snapshot: Snapshot): void {
    if (snapshot === this.#snapshot) return;
    this.#snapshot = snapshot;
    for (const listener of this.#listeners) listener();
  }

  /** Only inside `exclusively`. */
  async catchUp(): Promise<void> {
    await this.moveTo(await fetchTip(this.repo));
  }

  /** Only inside `exclusively`. */
  async moveTo(tip: Oid): Promise<void> {
    this.adopt(await absorb(this, this.#snapshot, tip));
  }

  /** Fetches, unless the branch is already known to be at `seen`. */
  refresh(seen?: Oid): Promise<void> {
    return this.exclusively(async () => (seen === this.#snapshot.tip ? undefined : this.catchUp()));
  }

  async order(id: number): Promise<Order | undefined> {
    const { state, tip, repairs } = this.#snapshot;
    return openOrder(state, id) ?? readOrder(this.repo.objects, tip, id, repairs);
  }

  /** Newest first. */
  async *events(): AsyncGenerator<Event> {
    const { base, loose, isForeign } = this.#snapshot;
    yield* loose.toReversed();
    const below = loose[0]?.seq ?? Number.POSITIVE_INFINITY;
    const isSigned = this.state.isSigned && !isForeign;
    for await (const event of eventsBack(this.repo, base, isSigned ? this.key : undefined)) {
      if (event.seq < below) yield event;
    }
  }
}
