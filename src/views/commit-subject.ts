import type { Event } from '../rules/event.ts';
import type { Action, Actor } from '../rules/request.ts';

function phrase(event: Event): string[] {
  switch (event.kind) {
    case 'ordered':
      return [`order ${event.order} for ${event.agent}`];
    case 'your-turn':
      return [`turn to ${event.agent}`];
    case 'done':
      return [`order ${event.order} done`];
    case 'reopened':
      return [`order ${event.order} reopened`];
    case 'conflict':
      return [`order ${event.order} conflicts`];
    case 'stopped':
      return [`order ${event.order} ${event.why}`];
    case 'mail':
      return [`mail for ${event.to}`];
    case 'entry':
      return [`entry for ${event.agent}`];
    default:
      return [];
  }
}

/** Made of names and numbers only, so that nobody's text can pose as a trailer or a forge's keyword. */
export function commitSubject(action: Action, by: Actor, events: Event[]): string {
  const who = by.kind === 'agent' || by.kind === 'author' ? by.name : by.kind;
  const phrases = events.flatMap(phrase);
  const what = phrases.length > 3 ? [...phrases.slice(0, 2), '…', ...phrases.slice(-1)] : phrases;
  return `${who}: ${what.join(', ') || action.kind.replace('-', ' ')}`;
}
