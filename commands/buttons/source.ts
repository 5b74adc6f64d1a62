import * as z from 'zod';
import { isWorkPath } from '../../src/record/layout.ts';
import { type Edits, fileOf, namesAt } from '../../src/record/trees.ts';
import { checkOwnersWords, checkPrivate, fileNameOf } from '../../src/verbs/owners-words.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

export const source = defineVerb({
  name: 'source',
  summary: "Save a message's files, or else its text, among the sources",
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ text: z.string().default('') }),
  shortcut: 'Save as source',
  async run(call, { text }) {
    const { objects } = call.team.repo;
    const sources = call.files?.length ? call.files : [{ name: 'message.md', bytes: Buffer.from(`${text}\n`) }];
    const files: Edits = new Map();
    return (
      (await checkOwnersWords(call.team, '', sources)) ??
      (await checkPrivate(call)) ??
      record(
        call,
        async ({ state, tip }) => {
          const configured = /^([^*?{[!]+)\/\*/.exec(state.settings.gates.quotes?.sources[0] ?? '')?.[1];
          const folder = configured && isWorkPath(configured) ? configured : 'sources';
          const taken = await namesAt(objects, tip, folder);
          files.clear();
          for (const { name, bytes } of sources) {
            taken.push(fileNameOf(name, taken));
            files.set(`${folder}/${taken.at(-1)}`, fileOf(objects, bytes));
          }
          return { action: { kind: 'note', note: 'file' }, files };
        },
        () => `Saved as ${[...files.keys()].join(', ')}.`,
      )
    );
  },
});
