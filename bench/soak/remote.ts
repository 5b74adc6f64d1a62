import { existsSync, renameSync, rmSync, symlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { put, type World } from '../../test/support/world.ts';
import { FORBIDDEN, POLICY } from './agents/mishaps.mjs';

/** Refuses new content with the forbidden word, on any ref. The reason names the word before it, and so its writer. */
const CONTENT_RULE = `tips=
while read -r _ new _; do case $new in *[!0]*) tips="$tips $new" ;; esac; done
[ -n "$tips" ] || exit 0
found=$(git log --format= -p -m -U0 -G${FORBIDDEN} $tips --not --all)
[ -n "$found" ] || exit 0
printf '%s\\n' "$found" | grep -o '[a-z]*-[0-9]* ${FORBIDDEN}' | sort -u | sed 's/\\(.*\\) .*/${POLICY} \\1./' >&2
exit 1`;
const STANDING_HOOKS: Record<string, string> = { 'pre-receive': CONTENT_RULE };

/** The remote as the machines reach it. Each has a link of its own, which can be cut. */
export class Remote {
  readonly #world: World;
  readonly #routes: string[] = [];

  constructor(world: World) {
    this.#world = world;
    this.#setHook('pre-receive');
  }

  routeFor(machine: string): string {
    const route = join(this.#world.dir, `${machine}-route.git`);
    symlinkSync(this.#world.remote, route);
    this.#routes.push(route);
    return route;
  }

  async cut(ms: number, routes = this.#routes): Promise<void> {
    for (const route of routes) rmSync(route);
    await sleep(ms);
    for (const route of routes) symlinkSync(this.#world.remote, route);
  }

  rejectPushes(ms: number): Promise<void> {
    return this.#withHook('pre-receive', 'exit 1', () => sleep(ms));
  }

  delayPushes(ms: number): Promise<void> {
    return this.#withHook('pre-receive', `sleep ${ms / 1000}`, () => sleep(ms));
  }

  /** The next push of the branch lands, and the remote's side dies before it can say so. False if none came. */
  async loseAnswer(patienceMs: number): Promise<boolean> {
    const armed = join(this.#world.dir, 'lose-answer');
    const script = `[ "$1" = committed ] && grep -q refs/heads/main && rm '${armed}' 2>/dev/null && kill -9 $PPID\nexit 0`;
    put(armed, '');
    await this.#withHook('reference-transaction', script, async () => {
      const deadline = Date.now() + patienceMs;
      while (existsSync(armed) && Date.now() < deadline) await sleep(20);
    });
    const hasStruck = !existsSync(armed);
    rmSync(armed, { force: true });
    return hasStruck;
  }

  /** Resolves the moment that the branch moves, most likely before its pusher knows. False if it did not move. */
  async nextLanding(patienceMs: number): Promise<boolean> {
    const watcher = watch(join(this.#world.remote, 'refs/heads'));
    const moved = new Promise<boolean>((resolve) =>
      watcher.on('change', (_, name) => name === 'main' && resolve(true)),
    );
    const hasMoved = await Promise.race([moved, sleep(patienceMs, false, { ref: false })]);
    watcher.close();
    return hasMoved;
  }

  async #withHook(name: string, script: string, during: () => Promise<void>): Promise<void> {
    this.#setHook(name, script);
    await during();
    this.#setHook(name);
  }

  /** A fault's script runs before the standing one. A hook costs each push a process, so an empty one is removed. */
  #setHook(name: string, fault?: string): void {
    const hook = join(this.#world.remote, 'hooks', name);
    const scripts = [fault, STANDING_HOOKS[name]].filter(Boolean);
    if (scripts.length === 0) {
      rmSync(hook);
      return;
    }
    put(`${hook}.new`, `#!/bin/sh\n${scripts.join('\n')}\n`);
    renameSync(`${hook}.new`, hook);
  }
}
