import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from './remote.ts';

/** Object ids spread evenly over 256 folders, so one folder tells how many there are. */
const SAMPLE_FOLDER = 'objects/17';
const MAX_LOOSE_IN_SAMPLE = 8;
const MAX_PACKS = 40;
const DAMAGE =
  /corrupt|is empty|bad (object|tree)|did not send all|inflate|unable to read|not a git repository|mismatched algorithms/i;

/** Git says much the same of a damaged remote, so this is a reason to look and no proof. */
export function suggestsDamage(error: unknown): boolean {
  return DAMAGE.test(String(error));
}

/** A thorough look reads every object. */
export async function isDamaged({ git }: Repository, isThorough: boolean): Promise<boolean> {
  if (!['HEAD', 'objects', 'refs'].every((name) => existsSync(join(git.cwd, name)))) return true;
  if (!isThorough) return false;
  const { isOk, stdout, stderr } = await git.try(['fsck', '--no-dangling', '--no-progress']);
  // It also objects to oddities in the team's own history, which a new copy would have too.
  return !isOk && /corrupt|is empty|missing|invalid sha1|broken link|inflate|mismatch/.test(stdout + stderr);
}

/** Packs loose objects once there are many. Unreachable ones get a day, since a write may be building on them. */
export async function tidyMirror({ git }: Repository): Promise<void> {
  const sample = join(git.cwd, SAMPLE_FOLDER);
  if (!existsSync(sample) || readdirSync(sample).length < MAX_LOOSE_IN_SAMPLE) return;
  await git.run(['repack', '-d', '-q']);
  await git.run(['prune', '--expire=1.day.ago']);
  const packs = readdirSync(join(git.cwd, 'objects/pack')).filter((name) => name.endsWith('.pack'));
  if (packs.length > MAX_PACKS) await git.run(['repack', '-A', '-d', '-q']);
}
