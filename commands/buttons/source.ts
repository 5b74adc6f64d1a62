import * as z from 'zod';
import { isWorkPath } from '../../src/record/layout.ts';
import { type Edits, fileOf, namesAt } from '../../src/record/trees.ts';
import type { Settings } from '../../src/rules/settings.ts';
import type { Snapshot } from '../../src/team/absorb/snapshot.ts';
import type { Team } from '../../src/team/team.ts';
import { fileNameOf } from '../../src/verbs/file-names.ts';
import { type Preparing, record } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';
import type { Attachment } from '../../src/views/card.ts';

/** The first folder that the quotes gate reads, so that the agents may quote what is saved. */
function sourcesFolder({ gates }: Settings): string {
  const configured = /^([^*?{[!]+)\/\*/.exec(gates.quotes?.sources[0] ?? '')?.[1];
  return configured && isWorkPath(configured) ? configured : 'sources';
}

async function saving({ repo: { objects } }: Team, { state, tip }: Snapshot, sources: Attachment[]): Promise<Edits> {
  const folder = sourcesFolder(state.settings);
  const taken = await namesAt(objects, tip, folder);
  const files: Edits = new Map();
  for (const { name, bytes } of sources) {
    const free = fileNameOf(name, taken);
    taken.push(free);
    files.set(`${folder}/${free}`, fileOf(objects, bytes));
  }
  return files;
}

export const source = defineVerb({
  name: 'source',
  summary: "Save a message's files, or else its text, among the sources",
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ text: z.string().default('') }),
  shortcut: 'Save as source',
  async run(call, { text }) {
    const sources = call.files?.length ? call.files : [{ name: 'message.md', bytes: Buffer.from(`${text}\n`) }];
    let files: Edits = new Map();
    const prepare = async (snapshot: Snapshot): Preparing => {
      files = await saving(call.team, snapshot, sources);
      return { action: { kind: 'note', note: 'file' }, files };
    };
    return record(call, prepare, () => `Saved as ${[...files.keys()].join(', ')}.`);
  },
});
