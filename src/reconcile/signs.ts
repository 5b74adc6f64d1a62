import type { State } from '../rules/state.ts';
import type { RunStatus } from './bus.ts';
import type { Ledger } from './ledger.ts';

/** `mark` changes whenever the agent does something. */
function noteSign(ledger: Ledger, state: State, agent: string, source: 'run' | 'ref', mark: string): void {
  const signals = state.agents.find(({ name }) => name === agent)?.signals;
  if (signals === undefined) return;
  let signs = ledger.signs.find((one) => one.agent === agent);
  if (!signs) {
    signs = { agent, count: 0, seen: 0, run: '', ref: '' };
    ledger.signs.push(signs);
  }
  if (signs[source] === mark) return;
  signs[source] = mark;
  signs.count += 1;
  signs.seen = signals;
}

export function noteRunSigns(ledger: Ledger, state: State, runs: RunStatus[]): void {
  ledger.signs = ledger.signs.filter(({ agent }) => state.agents.some(({ name }) => name === agent));
  for (const { agent, id, signs } of runs) noteSign(ledger, state, agent, 'run', `${id}:${signs}`);
}

/** A command that only reads moves a ref of its agent's, since it makes no commit. */
export function noteRefSigns(ledger: Ledger, state: State, refs: Map<string, string>, seenRefs: string): void {
  for (const [ref, oid] of refs) {
    if (ref.startsWith(seenRefs)) noteSign(ledger, state, ref.slice(seenRefs.length), 'ref', oid.slice(0, 10));
  }
}
