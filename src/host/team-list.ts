import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type Address, idOf, parseAddress } from '../record/address.ts';
import { RECORD } from '../record/layout.ts';
import { findPlace, openOwnClone } from '../record/own-clone.ts';
import { urlOf } from '../record/remote.ts';
import { type Environment, listOf, readSecret, saveSecret } from './environment.ts';

/** What owners changed from chat. It is kept with the secrets, since it must outlive the rest of the home. */
const changesSchema = z.object({ added: z.array(z.string()).default([]), removed: z.array(z.string()).default([]) });

function readChanges(home: string): z.infer<typeof changesSchema> {
  return changesSchema.parse(JSON.parse(readSecret(home, 'teams.json') ?? '{}'));
}

export function examplePath(home: string): string {
  return join(home, 'example', 'book.git');
}

async function teamOfFolder({ cwd, vars }: Environment): Promise<Address | undefined> {
  const place = await findPlace(cwd, vars);
  const repo = place && existsSync(join(place.root, RECORD)) ? await openOwnClone(place) : undefined;
  return place && repo && parseAddress(`${await urlOf(repo)}#${repo.branch}`, place.root);
}

/** `TURNBOT_REPO`, or else the team of the current folder, with what was added and removed from chat. */
export async function configuredTeams(environment: Environment): Promise<Address[]> {
  const { home, cwd, vars } = environment;
  const { added, removed } = readChanges(home);
  const named = listOf(vars.TURNBOT_REPO).map((written) => parseAddress(written, cwd));
  const own = named.length > 0 ? named : [(await teamOfFolder(environment)) ?? []].flat();
  const all = [...own, ...added.map((written) => parseAddress(written, cwd))].filter(
    (address) => !removed.includes(idOf(address)),
  );
  return [...new Map(all.map((address) => [idOf(address), address])).values()];
}

export function saveTeamChange({ home, cwd }: Environment, id: string, added: string | undefined): void {
  const before = readChanges(home);
  const others = before.added.filter((written) => idOf(parseAddress(written, cwd)) !== id);
  const removed = before.removed.filter((other) => other !== id);
  const after =
    added === undefined ? { added: others, removed: [...removed, id] } : { added: [...others, added], removed };
  saveSecret(home, 'teams.json', JSON.stringify(after));
}
