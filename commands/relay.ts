import * as z from 'zod';
import { legsOf } from '../src/verbs/legs.ts';
import { ordersWritten, placeText, record } from '../src/verbs/record.ts';
import { defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';
import type { Field } from '../src/views/card.ts';

const FORM_FIELDS = 5;

export const relay = defineVerb({
  name: 'relay',
  summary: 'Queue one order for each of several agents, passed from one to the next',
  callers: ['owner', 'agent'],
  surfaces: EVERYWHERE,
  args: z.object({
    agents: z.string().describe('In order, with commas between'),
    text: z.string().describe('What to do'),
    rounds: z.coerce.number().int().min(0).max(10).default(2).describe('How often a leg may be sent back'),
    parts: z.array(z.string()).optional().describe('An extra instruction for each leg'),
  }),
  positional: ['agents', 'text'],
  form({ agents, text }) {
    const { legs, rest } = legsOf(String(agents ?? ''), String(text ?? ''));
    if (rest !== '') return undefined;
    const scope: Field = { name: 'text', label: 'The work as a whole', kind: 'text' };
    const who: Field = {
      name: 'agents',
      label: 'Agents, in order, with commas',
      kind: 'line',
      value: legs.map(({ agent }) => agent).join(','),
    };
    const parts = legs.map(
      ({ agent }, index): Field => ({
        name: `${index} ${agent}`,
        label: `For ${agent}`.slice(0, 45),
        kind: 'text',
        optional: true,
      }),
    );
    return {
      title: 'Start a relay',
      fields: parts.length > 0 && parts.length < FORM_FIELDS ? [scope, ...parts] : [who, scope],
    };
  },
  fromForm({ text, agents, ...parts }) {
    const names = Object.keys(parts).sort();
    return {
      text,
      agents: agents ?? names.map((name) => name.slice(2)).join(','),
      parts: names.map((name) => parts[name]),
    };
  },
  run: (call, { agents, text, rounds, parts }) =>
    record(call, { kind: 'relay', legs: legsOf(agents, text, parts).legs, rounds }, (recorded) => {
      const orders = ordersWritten(recorded);
      const [first] = orders;
      const telling = orders.filter((order) => order === first || order === orders.find(({ isHeld }) => isHeld));
      const places = telling.map((order) => placeText(recorded.state, order));
      return [`The relay is recorded as orders ${first?.id} to ${orders.at(-1)?.id}.`, ...places].join('\n');
    }),
});
