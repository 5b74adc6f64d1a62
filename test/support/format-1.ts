// The files in test/fixtures/format-1: how they are written, and how a world is put back from them.

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { SlackDriver } from './slack/server.ts';
import { put, type World } from './world.ts';

/** When the fixture's story begins, on a Monday. It takes less than a minute. */
export const MADE_AT = Date.parse('2026-06-01T09:00:00Z');

type Bundle = 'signed.bundle' | 'never-signed.bundle';
type SavedFile = { path: string; text: string } | { path: string; base64: string } | { path: string };

const WORLD_MARK = '{{world}}';
const TEAM_MARK = '{{team}}';

export const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/format-1/${name}`, import.meta.url));

/** The variables under which programs take it to be `time` now. Their clocks run on from there. */
export function clockAt(time: number, ...otherModules: string[]) {
  const modules = [
    ...['loopback-only.cjs', 'shifted-clock.mjs'].map((name) => new URL(name, import.meta.url)),
    ...otherModules.map((path) => pathToFileURL(path)),
  ];
  const gitDate = new Date(time).toISOString();
  return {
    CLOCK_SHIFT_HOURS: String((time - Date.now()) / 3_600_000),
    NODE_OPTIONS: modules.map((url) => `--import=${url}`).join(' '),
    GIT_AUTHOR_DATE: gitDate,
    GIT_COMMITTER_DATE: gitDate,
  };
}

/** The name that turnbot 0.1.0 gave a team's folder. A later version has to find it there. */
function teamId(world: World) {
  return createHash('sha256').update(world.remote).digest('hex').slice(0, 12);
}

export function teamFolder(world: World) {
  return join(world.home, 'work/bot/teams', teamId(world));
}

/** The team's folder in the bot's home, with a mark wherever a file names the world's folder or the team's. */
export function packHome(world: World) {
  const folder = teamFolder(world);
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  // An agent's streams are named pipes, and a read of one would never end.
  const savable = paths.filter((path) => !statSync(join(folder, path)).isFIFO());
  const files = savable.map((path): SavedFile => {
    if (statSync(join(folder, path)).isDirectory()) return { path };
    const bytes = readFileSync(join(folder, path));
    if (!isUtf8(bytes)) return { path, base64: bytes.toString('base64') };
    return { path, text: String(bytes).replaceAll(folder, TEAM_MARK).replaceAll(world.dir, WORLD_MARK) };
  });
  return gzipSync(JSON.stringify(files), { level: 9 });
}

export function restoreHome(world: World) {
  const folder = teamFolder(world);
  const files: SavedFile[] = JSON.parse(String(gunzipSync(readFileSync(fixture('home.json.gz')))));
  for (const file of files) {
    const path = join(folder, file.path);
    if ('text' in file) put(path, file.text.replaceAll(TEAM_MARK, folder).replaceAll(WORLD_MARK, world.dir));
    else if ('base64' in file) put(path, Buffer.from(file.base64, 'base64'));
    else mkdirSync(path, { recursive: true });
  }
}

export function restoreRemote(world: World, bundle: Bundle) {
  world.git('fetch', '-q', fixture(bundle), '+refs/*:refs/*');
}

export function restoreSlack(chat: SlackDriver) {
  chat.workspace.restore(JSON.parse(readFileSync(fixture('slack.json'), 'utf8')));
}

/** The clone that has the editor's seat. */
export function restoreJoinedClone(world: World) {
  const clone = world.clone('editor');
  put(join(clone.dir, '.git/turnbot/clone.json'), readFileSync(fixture('clone.json')));
  return clone;
}
