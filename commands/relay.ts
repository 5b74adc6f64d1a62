import * as z from 'zod';
import type { Recorded } from '../src/team/build-commit.ts';
import { checkCommas, legsOf, roundsArg, routeOf } from '../src/verbs/legs.ts';
import { emptySeats, ordersWritten, placeText } from '../src/verbs/placing.ts';
import { record } from '../src/verbs/record.ts';
import { defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';
import type { Field } from '../src/views/card.ts';

const FORM_FIELDS = 5;

function relayFields(agents: string[]): Field[] {
  const scope: Field = { name: 'text', label: 'The work as a whole', kind: 'text' };
  if (agents.length === 0 || agents.length >= FORM_FIELDS) {
    return [{ name: 'agents', label: 'Agents, in order, with commas', kind: 'line', value: agents.join(',') }, scope];
  }
  const parts = agents.map((agent, index): Field => {
    return { name: `${index} ${agent}`, label: `For ${agent}`.slice(0, 45), kind: 'text', optional: true };
  });
  return [scope, ...parts];
}

/** Where the first leg stands, and the first that is held. */
function relayText(recorded: Recorded): string {
  const orders = ordersWritten(recorded);
  const [first, last] = [orders[0], orders.at(-1)];
  const numbers = first === last ? `order ${first?.id}` : `orders ${first?.id} to ${last?.id}`;
  const firstHeld = orders.find(({ isHeld }) => isHeld);
  const telling = orders.filter((order) => order === first || order === firstHeld);
  return [
    `The relay is recorded as ${numbers}: ${routeOf(orders)}.`,
    ...telling.map((order) => placeText(recorded.state, order)),
    ...emptySeats(recorded.state, orders),
  ].join('\n');
}

export const relay = defineVerb({
  name: 'relay',
  summary: 'Queue one order for each of several agents, passed from one to the next',
  callers: ['owner', 'agent'],
  surfaces: EVERYWHERE,
  args: z.object({
    agents: z.string().describe('In order, with commas between'),
    text: z.string().describe('What to do'),
    rounds: roundsArg.describe('How often a leg may be sent back'),
    parts: z.array(z.string()).optional().describe('An extra instruction for each leg'),
  }),
  positional: ['agents', 'text'],
  form({ agents = '', text = '' }) {
    if (String(text).trim() !== '') return undefined;
    return { title: 'Start a relay', fields: relayFields(legsOf(String(agents), '').map(({ agent }) => agent)) };
  },
  fromForm({ text, agents, ...parts }) {
    const names = Object.keys(parts).sort();
    return {
      text,
      agents: agents ?? names.map((name) => name.slice(2)).join(','),
      parts: names.map((name) => parts[name]),
    };
  },
  async run(call, { agents, text, rounds, parts }) {
    const legs = legsOf(agents, text, parts);
    return checkCommas(call, legs) ?? record(call, { kind: 'relay', legs, rounds }, relayText);
  },
});
