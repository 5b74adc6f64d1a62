import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { formatMail, formatOrder, isOrderFile, parseMail, parseOrder } from '../../src/record/documents.ts';
import { Git } from '../../src/record/git.ts';
import { Objects } from '../../src/record/objects.ts';
import { readOrder, readState, recordEdits } from '../../src/record/state-files.ts';
import { type Edits, editTree, fileOf } from '../../src/record/trees.ts';
import type { Mail, Order } from '../../src/rules/state.ts';
import { anyMove, play, smallTeam } from '../rules/moves.ts';
import { PaperTeam } from '../rules/paper-team.ts';
import { scratch } from '../support/scratch.ts';

const SEED = 20270104;
const TRAPS = [
  '---',
  '\n',
  '\r\n',
  '\n---\n\n',
  '\n\n## Result\n\n',
  'textChars: 1',
  'id: 9',
  ': ',
  '"',
  '\uFEFF',
  '\u2028',
  '\0',
  ' ',
];
const text = fc
  .array(fc.oneof(fc.constantFrom(...TRAPS), fc.string({ unit: 'binary' })))
  .map((parts) => parts.join(''));
const throughGit = (file: string): string => new TextDecoder().decode(Buffer.from(file));

test('an order round-trips any text, open or closed', () => {
  const property = fc.property(text, text, text, (first, second, third) => {
    const order: Order = { id: 1, agent: 'critic', from: 'owner', status: 'open', createdAt: 5, round: 0, text: first };
    const failed: Order = { ...order, report: second, findings: [{ gate: 'names', message: third, subject: third }] };
    const done: Order = { ...order, status: 'done', summary: second, result: third === second ? undefined : third };
    for (const one of [order, failed, done]) {
      const file = throughGit(formatOrder(one));
      expect(isOrderFile(file)).toBe(true);
      expect(parseOrder(file)).toEqual(one);
    }
  });
  fc.assert(property, { seed: SEED });
});

test('mail round-trips any text', () => {
  const property = fc.property(text, text, (body, name) => {
    const mail: Mail = {
      id: 1,
      kind: 'entry',
      to: 'critic',
      from: name,
      owner: { name },
      at: 5,
      choices: [name],
      text: body,
    };
    expect(parseMail(throughGit(formatMail(mail)))).toEqual(mail);
  });
  fc.assert(property, { seed: SEED });
});

test('the state that is read from a commit is the state that was written, edit by edit', async () => {
  const dir = scratch();
  const git = new Git(dir, { PATH: process.env.PATH ?? '' });
  await git.run(['init', '--bare', '-q']);
  const objects = new Objects(git, join(dir, 'objects'), 'sha1');
  onTestFinished(() => objects.close());
  const author = { name: 'turnbot', email: 'turnbot@example.com', at: 0 };

  const property = fc.asyncProperty(
    fc.nat(7),
    fc.array(anyMove, { minLength: 40, maxLength: 40 }),
    async (bits, moves) => {
      const team = new PaperTeam(smallTeam(bits));
      const edits: Edits = recordEdits(objects, undefined, team.state, []);
      team.onDecision = (before, _, decision) => {
        if (decision.kind === 'refused') return;
        for (const [path, entry] of recordEdits(objects, before, decision.state, decision.closed))
          edits.set(path, entry);
      };
      for (const move of moves) play(team, move);

      edits.set('.turnbot/team.yaml', fileOf(objects, 'format: 1\nname: book\n'));
      for (const { name } of team.state.agents) edits.set(`.turnbot/agents/${name}.md`, fileOf(objects, 'Work.'));
      const commit = objects.writeCommit({
        tree: await editTree(objects, undefined, edits),
        parents: [],
        author,
        message: '',
      });
      expect({ ...(await readState(objects, commit)).state, settings: team.state.settings }).toEqual(team.state);
      for (const [id, order] of team.closed) expect(await readOrder(objects, commit, id, new Map())).toEqual(order);
      const mailFiles = [...edits].filter(([path, entry]) => entry && path.startsWith('.turnbot/mail/'));
      expect(mailFiles).toHaveLength(team.state.mail.length);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 15 });
});
