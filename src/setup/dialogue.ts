import { spawn } from 'node:child_process';
import * as clack from '@clack/prompts';
import type { Guide } from '../chat/platform.ts';
import type { Diagnosis } from '../chat/port.ts';
import { type Environment, SetupError } from '../host/environment.ts';

interface Question {
  message: string;
  /** The answer when nobody can be asked. */
  suggested?: string;
  /** What to pass instead, if nobody can be asked and nothing is suggested. */
  otherwise: string;
}

export interface Choice {
  value: string;
  label: string;
  hint?: string;
}

const LONGEST_PLAIN_LIST = 8;

function answered<Value>(answer: Value | typeof clack.CANCEL_SYMBOL): Value {
  if (clack.isCancel(answer)) throw new SetupError('Set-up was stopped. Run it again to go on from what is saved.');
  return answer;
}

function unasked({ suggested, otherwise }: Question): string {
  if (suggested === undefined) throw new SetupError(otherwise);
  return suggested;
}

/** Talks with the person at the keyboard. Without one, each question takes its suggestion or fails: none waits. */
export class Dialogue implements Guide {
  readonly isAttended: boolean;
  readonly #environment: Environment;

  constructor(environment: Environment, isAttended: boolean) {
    this.#environment = environment;
    this.isAttended = isAttended;
  }

  say(text: string, tone: 'info' | 'success' | 'warn' | 'error' = 'info'): void {
    const harmless = this.#environment.redact(text).replace(/[^\P{Cc}\n]/gu, '\uFFFD');
    if (this.isAttended) clack.log[tone](harmless);
    else process.stdout.write(`${harmless}\n`);
  }

  /** Printed bare, so that it can be copied whole. */
  showLink(url: string): void {
    process.stdout.write(`\n${url}\n\n`);
    const { vars } = this.#environment;
    const isMac = process.platform === 'darwin';
    if (!this.isAttended || vars.SSH_CONNECTION || !(isMac || vars.DISPLAY || vars.WAYLAND_DISPLAY)) return;
    spawn(isMac ? 'open' : 'xdg-open', [url], { stdio: 'ignore', detached: true })
      .on('error', () => process.stdout.write('Open that link in a browser.\n'))
      .unref();
  }

  async text(question: Question): Promise<string> {
    if (!this.isAttended) return unasked(question);
    const { message, suggested } = question;
    const validate = (typed?: string): string | undefined =>
      typed?.trim() || suggested ? undefined : 'This needs an answer.';
    return answered(await clack.text({ message, placeholder: suggested, defaultValue: suggested, validate })).trim();
  }

  /** Empty if the person skips it, or nobody can be asked. */
  async secret(message: string): Promise<string> {
    return this.isAttended ? (answered(await clack.password({ message })) ?? '').trim() : '';
  }

  async choose(question: Question, options: Choice[]): Promise<string> {
    if (!this.isAttended) return unasked(question);
    const asking = { message: question.message, options, initialValue: question.suggested };
    if (options.length <= LONGEST_PLAIN_LIST) return answered(await clack.select(asking));
    const validate = (picked: unknown): string | undefined => (picked ? undefined : 'Nothing matches that.');
    return answered(await clack.autocomplete({ ...asking, maxItems: LONGEST_PLAIN_LIST, validate }));
  }

  /** Yes, if nobody can be asked. */
  async confirm(message: string, initialValue = true): Promise<boolean> {
    return !this.isAttended || answered(await clack.confirm({ message, initialValue }));
  }

  async untilDone(question: string): Promise<void> {
    const isDone = this.isAttended && (await this.confirm(question));
    if (!isDone) throw new SetupError('Run turnbot setup again when that is done.');
  }

  /** With nobody to put a failure right, it throws. */
  passes(diagnosis: Diagnosis): boolean {
    if (diagnosis.ok) this.say(`${diagnosis.check}: ${diagnosis.detail}`, 'success');
    else if (this.isAttended) this.say(`${diagnosis.problem}\n${diagnosis.fix}`, 'error');
    else throw new SetupError(`${diagnosis.problem} ${diagnosis.fix}`);
    return diagnosis.ok;
  }

  async token(name: string, label: string, check: (token: string) => Promise<Diagnosis>): Promise<string> {
    const given = this.#environment.vars[name]?.trim();
    if (given && this.passes(await check(given))) return given;
    if (!this.isAttended) throw new SetupError(`Set ${name}, or run turnbot setup in a terminal to paste it.`);
    for (;;) {
      const pasted = await this.secret(label);
      if (pasted !== '' && this.passes(await check(pasted))) return pasted;
    }
  }
}
