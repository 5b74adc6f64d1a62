import type { Event } from '../rules/event.ts';
import { titleOf } from '../rules/limits.ts';
import type { Line } from './card.ts';
import { commitSpan } from './links.ts';
import { moment } from './time.ts';

function sentenceOf(event: Event): string | undefined {
  switch (event.kind) {
    case 'ordered':
      return `${event.from} gave order ${event.order} to ${event.agent}: ${event.title}`;
    case 'done':
      return `${event.agent} finished order ${event.order}: ${event.title}`;
    case 'reopened':
      return `order ${event.order} of ${event.agent} ${event.isRefused ? 'was refused by the repository' : 'failed the gates'}`;
    case 'conflict':
      return `order ${event.order} of ${event.agent} met a conflict`;
    case 'stopped':
      return `order ${event.order} of ${event.agent} was ${event.why}`;
    case 'mail':
      return event.from === 'owner' ? undefined : `${event.from} mailed ${event.to}: ${event.title}`;
    case 'entry':
      return `owner wrote to ${event.agent}: ${event.title}`;
    case 'said':
      return `${event.agent} answered: ${titleOf(event.text)}`;
    case 'seated':
      return `the seat of ${event.agent} went to ${event.by}`;
    case 'limited':
      return `${event.agent} reached its usage limit`;
    case 'paused':
      return event.isPaused ? 'paused' : 'resumed';
    default:
      return undefined;
  }
}

export function concerns(event: Event, agent: string): boolean {
  const names = ['agent' in event && event.agent, 'from' in event && event.from, 'to' in event && event.to];
  return names.includes(agent);
}

export function logLine(event: Event, timeZone: string, webPage: string | undefined): Line | undefined {
  const sentence = sentenceOf(event);
  if (sentence === undefined) return undefined;
  const work = event.kind === 'done' ? event.steps.at(-1)?.to : undefined;
  return [`${moment(event.at, timeZone)} · ${sentence}`, ...(work ? [' · ', commitSpan(work, webPage)] : [])];
}
