import type { Cap } from '../rules/settings.ts';
import type { Dialogue } from './dialogue.ts';

const FIRST_CAP: Cap = { usd: 20, tokens: 20_000_000 };

type Unit = keyof Cap;

const QUESTIONS: Record<Unit, string> = {
  usd: 'Daily cap in US dollars, or none. At the cap the team rests until midnight.',
  tokens: 'Daily cap in tokens, or none. Codex reports no cost, so this is the one for it.',
};

/** Undefined if it cannot be read. A comma is never guessed at: 1,500 may be either. */
export function readAmount(unit: Unit, typed: string): number | 'none' | undefined {
  if (/^none$/i.test(typed)) return 'none';
  const form = unit === 'usd' ? /^\$?(\d{1,9}(\.\d+)?)$/ : /^(\d{1,15})$/;
  return Number(form.exec(typed.replace(/[ _]/g, ''))?.[1]) || undefined;
}

async function askAmount(dialogue: Dialogue, unit: Unit, suggested: number | undefined): Promise<number | 'none'> {
  const question = { message: QUESTIONS[unit], suggested: String(suggested ?? 'none'), otherwise: '' };
  for (;;) {
    const amount = readAmount(unit, await dialogue.text(question));
    if (amount !== undefined) return amount;
    dialogue.say(`Type a number above zero, such as ${FIRST_CAP[unit]}, or none.`, 'error');
  }
}

interface CapQuestion {
  flags: Partial<Record<Unit, number | 'none'>>;
  /** The runners of the team's agents. */
  runners: string[];
  /** Absent for a new team. */
  present?: Cap;
}

export async function capStep(dialogue: Dialogue, { flags, runners, present }: CapQuestion): Promise<Cap | undefined> {
  const cap: Cap = {};
  for (const [unit, runner] of [
    ['usd', 'claude'],
    ['tokens', 'codex'],
  ] as const) {
    let amount = flags[unit];
    if (amount === undefined && runners.includes(runner)) {
      const suggested = (present ?? FIRST_CAP)[unit];
      amount = dialogue.isAttended ? await askAmount(dialogue, unit, suggested) : suggested;
    }
    amount ??= present?.[unit];
    if (typeof amount === 'number') cap[unit] = amount;
  }
  return Object.keys(cap).length > 0 ? cap : undefined;
}
