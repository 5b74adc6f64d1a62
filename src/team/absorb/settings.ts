import { RecordError } from '../../record/layout.ts';
import type { Commit, Objects, Oid } from '../../record/objects.ts';
import { diffSettings, readSettings } from '../../record/settings.ts';
import { BOT } from '../../rules/request.ts';
import type { Settings } from '../../rules/settings.ts';
import type { Replay } from './replay.ts';

async function trySettings(objects: Objects, commit: Oid): Promise<Settings | RecordError> {
  try {
    return await readSettings(objects, commit);
  } catch (error) {
    if (error instanceof RecordError) return error;
    throw error;
  }
}

/** Settings that an unsigned commit changed wait for an owner, unless the record has never been signed. */
export async function reviewSettings(replay: Replay, commit: Commit): Promise<void> {
  const { snapshot } = replay;
  const { objects } = replay.reader.repo;
  const approved = snapshot.settingsAt;
  const settings = await trySettings(objects, commit.oid);
  const problem = settings instanceof RecordError ? settings.message : undefined;

  if (!snapshot.state.isSigned && !(settings instanceof RecordError)) {
    const outcome = await replay.pushed(commit, { by: BOT, action: { kind: 'configure', settings } });
    if (outcome === 'accepted') {
      snapshot.settingsAt = commit.oid;
      return;
    }
  }
  const differs = (await diffSettings(objects, approved, commit.oid)).length > 0;
  const proposal = differs ? { commit: commit.oid, approved, problem } : undefined;
  await replay.pushed(commit, { by: BOT, action: { kind: 'propose', proposal } });
}
