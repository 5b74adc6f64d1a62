import { NOTE_FILES } from '../record/layout.ts';
import { type Edits, entryAt, fileOf, isRegular } from '../record/trees.ts';
import { checkText } from '../rules/change.ts';
import type { Snapshot } from '../team/absorb/snapshot.ts';
import type { Team } from '../team/team.ts';
import { day, zoneOf } from '../views/time.ts';
import { record } from './record.ts';
import type { Call, Reply } from './verb.ts';

/** The text of a file as it is believed. */
export async function believedText({ repo }: Team, { tip, repairs }: Snapshot, path: string): Promise<string> {
  const entry = repairs.has(path) ? repairs.get(path) : await entryAt(repo.objects, tip, path);
  return isRegular(entry) ? repo.objects.text(entry.oid) : '';
}

export function withLine(team: Team, path: string, text: string, line: string): Edits {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const gap = text === '' || text.endsWith('\n') ? '' : newline;
  return new Map([[path, fileOf(team.repo.objects, text + gap + line + newline)]]);
}

/** Appends a dated, attributed list item. Further lines are indented, so that no text can pose as another item. */
export async function addNote(call: Call, note: 'fact' | 'decision', text: string): Promise<Reply> {
  const { team, by } = call;
  const path = NOTE_FILES[note];
  const author = by.kind === 'owner' ? by.name.replace(/\s+/g, ' ') : by.kind;
  const indented = text.trim().replace(/\r\n?|[\n\u2028\u2029]/g, '\n  ');
  const item = `- ${day(Date.now(), zoneOf(team.state.settings))}, ${author}: ${indented}`;
  const heading = note === 'fact' ? '# Facts\n\n' : '# Decisions\n\n';
  return (
    checkText(text, 'mail') ??
    record(
      call,
      async (snapshot) => ({
        action: { kind: 'note', note },
        files: withLine(team, path, (await believedText(team, snapshot, path)) || heading, item),
      }),
      `The ${note} is recorded. Each agent gets it with its next order.`,
    )
  );
}
