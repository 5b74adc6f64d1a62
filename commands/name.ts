import * as z from 'zod';
import { isWorkPath } from '../src/record/layout.ts';
import { refuseWith } from '../src/rules/refusal.ts';
import { believedText, withLine } from '../src/verbs/notes.ts';
import { record } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const name = defineVerb({
  name: 'name',
  summary: 'Add a person or place to the names list',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ name: z.string().trim().min(1).max(200).describe('The name, spelt correctly') }),
  positional: ['name'],
  run(call, args) {
    const spelt = args.name.normalize('NFC').replace(/\s+/g, ' ');
    return record(
      call,
      async (snapshot) => {
        const path = snapshot.state.settings.gates.names?.list.replace(/^\.\//, '');
        if (!path || !isWorkPath(path))
          return refuseWith(
            `This team has no names list. To start one: ${call.prefix} config gates.names.list facts/names.md`,
          );
        const list = await believedText(call.team, snapshot, path);
        const lines = list
          .normalize('NFC')
          .split('\n')
          .map((line) => line.replace(/^\s*[-*+]\s+/, '').trim());
        if (lines.includes(spelt)) return refuseWith(`${spelt} is on the list already.`);
        return { action: { kind: 'note', note: 'file' }, files: withLine(call.team, path, list, `- ${spelt}`) };
      },
      `${spelt} is on the names list.`,
    );
  },
});
