import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Writable } from 'node:stream';
import { HAS_PROC, PS_EVERYTHING } from './process-table.ts';

/** Begins the name of the variable that marks each tree of this process. */
export const MARKER_PREFIX = `TURNBOT_TREE_${randomBytes(8).toString('hex')}_`;
/** Marks a group, for the moment between its start and the report of its id. It must not begin with that prefix. */
const GROUP_MARKER = `${MARKER_PREFIX.slice(0, -1)}G0`;

const FIND_IN_PROC = `
marked() { grep -ls "$prefix" /proc/[0-9]*/environ | cut -d/ -f3; }
children() { grep -ls "^PPid:.$1\\$" /proc/[0-9]*/status | cut -d/ -f3; }`;

// The digit keeps awk from finding itself.
const FIND_WITH_PS = `
marked() { ps ${PS_EVERYTHING} -o pid=,command= | awk "/\${prefix}[0-9]/ { print \\$1 }"; }
children() { pgrep -P "$1"; }`;

// Each line of input lists the live trees, and with a minus sign the live groups. Input ends when this process does, however it dies.
const SCRIPT = `
read -r prefix || exit
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit
${HAS_PROC ? FIND_IN_PROC : FIND_WITH_PS}
end_tree() {
  if kill -s STOP "$1"; then for child in $(children "$1"); do end_tree "$child"; done; fi
  kill -s KILL -- "-$1" "$1"
}
for pid in $leaders; do
  case $pid in
    starting) ;;
    starting-group) for found in $(prefix=\${prefix%_}G; marked); do end_tree "$found"; done ;;
    -*) kill -s TERM -- "$pid"; groups="$groups $pid" ;;
    *) end_tree "$pid" ;;
  esac
done
for pass in 1 2 3; do for pid in $(marked); do end_tree "$pid"; done; done
[ -z "$groups" ] || { sleep 1; kill -s KILL -- $groups; }
`;

/** Most groups are over sooner than this, and a short command then starts no watchdog for them. */
const UNWATCHED_MS = 250;

const leaders = new Map<string, number | 'starting' | 'starting-group'>();
let watchdog: Writable | undefined;

/** Call with `starting` before the spawn, so that there is no moment in which the tree is unwatched. */
export function watch(marker: string, leader: number | 'starting'): void {
  leaders.set(marker, leader);
  report();
}

export function unwatch(marker: string): void {
  leaders.delete(marker);
  report();
}

/** `start` must give its process these variables, and the caller must then call `watchGroup` at once. */
export function startGroup<Child>(start: (env: Record<string, string>) => Child): Child {
  if (watchdog) {
    leaders.set(GROUP_MARKER, 'starting-group');
    report();
    leaders.delete(GROUP_MARKER);
  }
  return start({ [GROUP_MARKER]: '1' });
}

/** Returns the call that ends the watch. */
export function watchGroup(group: number): () => void {
  const name = `group ${group}`;
  const timer = watchdog ? undefined : setTimeout(() => watch(name, -group), UNWATCHED_MS);
  if (!timer) watch(name, -group);
  return () => {
    clearTimeout(timer);
    if (leaders.has(name)) unwatch(name);
  };
}

function report(): void {
  watchdog ??= startWatchdog();
  watchdog.write(`${[...leaders.values()].join(' ')}\n`);
}

function startWatchdog(): Writable {
  // In a session of its own, it survives a signal to this process's whole group.
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'turnbot-watchdog'], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const forget = (): void => {
    if (watchdog === shell.stdin) watchdog = undefined;
  };
  shell.on('error', forget);
  shell.stdin.on('error', forget);
  shell.on('exit', (_code, signal) => {
    forget();
    if (signal && leaders.size > 0) report();
  });
  shell.unref();
  shell.stdin.write(`${MARKER_PREFIX}\n`);
  return shell.stdin;
}
