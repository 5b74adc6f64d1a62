import * as z from 'zod';
import { isWorkPath } from '../src/record/layout.ts';
import { refuseWith } from '../src/rules/refusal.ts';
import type { Snapshot } from '../src/team/absorb/snapshot.ts';
import { believedText, withLine } from '../src/verbs/notes.ts';
import { type Preparing, record } from '../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

async function listing({ team, prefix }: Call, snapshot: Snapshot, name: string): Preparing {
  const path = snapshot.state.settings.gates.names?.list.replace(/^\.\//, '');
  if (!path || !isWorkPath(path)) {
    return refuseWith(`This team has no names list. To start one: ${prefix} config gates.names.list facts/names.md`);
  }
  const list = await believedText(team, snapshot, path);
  const lines = list.normalize('NFC').split('\n');
  const isListed = lines.some((line) => line.replace(/^\s*[-*+]\s+/, '').trim() === name);
  if (isListed) return refuseWith(`${name} is on the list already.`);
  return { action: { kind: 'note', note: 'file' }, files: withLine(team, path, list, `- ${name}`) };
}

export const name = defineVerb({
  name: 'name',
  summary: 'Add a person or place to the names list',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ name: z.string().trim().min(1).max(200).describe('The name, spelt correctly') }),
  positional: ['name'],
  run(call, args) {
    const spelt = args.name.normalize('NFC').replace(/\s+/g, ' ');
    return record(call, (snapshot) => listing(call, snapshot, spelt), `${spelt} is on the names list.`);
  },
});
