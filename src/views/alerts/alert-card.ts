import type { Alert } from '../../rules/alert.ts';
import type { AlertEnding } from '../../rules/alert-endings.ts';
import type { State } from '../../rules/state.ts';
import { type Card, lineText, note } from '../card.ts';
import { span } from '../time.ts';
import { budgetCard, failingCard, noRunnerCard, pickUpCard, silenceCard, strayCard, troubleCard } from './of-agents.ts';
import { capCard, overdueCard, runLimitCard, usageLimitCard } from './of-limits.ts';
import { brokenCard, outageCard, proposalCard, signedOutCard } from './of-team.ts';
import { questionCard } from './questions.ts';

interface AlertContext {
  state: State;
  /** The launched runners that could take a seat. */
  runners: string[];
  /** What a proposal, or work out of turn, changes. */
  diff?: string;
}

export function alertCard(alert: Alert, { state, runners, diff = '' }: AlertContext): Card {
  switch (alert.cause) {
    case 'budget':
      return budgetCard(alert);
    case 'pick-up':
      return pickUpCard(alert, state, runners);
    case 'no-runner':
      return noRunnerCard(alert, state, runners);
    case 'silence':
      return silenceCard(alert, state);
    case 'trouble':
      return troubleCard(alert, state);
    case 'failing':
      return failingCard(alert);
    case 'question':
      return questionCard(alert);
    case 'stray':
      return strayCard(alert, diff);
    case 'usage-limit':
      return usageLimitCard(alert);
    case 'cap':
      return capCard(alert, state);
    case 'run-limit':
      return runLimitCard(alert, state);
    case 'overdue':
      return overdueCard(alert, state);
    case 'signed-out':
      return signedOutCard(alert);
    case 'broken':
      return brokenCard(alert);
    case 'proposal':
      return proposalCard(alert, diff);
    default:
      return outageCard(alert);
  }
}

/** The cause alone, in one sentence. */
export function gistOf(alert: Alert, card: Card): string {
  const said =
    alert.cause === 'question' ? `The ${alert.agent} asked: ${alert.question.text}` : lineText(card.lines[0] ?? []);
  return said.split(/(?<=\.) (?=[A-Z])/, 1).join('');
}

const ENDINGS: Record<AlertEnding, string> = { resolved: '✅ Resolved', retried: '🔁 Trying again', closed: 'Closed' };

export function endedCard(ending: AlertEnding, firstLine: string): Card {
  return note(`${ENDINGS[ending]}: ${firstLine}`);
}

export function stillCard(alert: Card, forMs: number): Card {
  return { ...alert, lines: [[`Still waiting, after ${span(forMs)}:`], ...alert.lines] };
}
