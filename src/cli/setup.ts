import { intro, outro } from '@clack/prompts';
import { CHATS } from '../chat/platforms.ts';
import { cliMirror } from '../host/cli-mirror.ts';
import { type Environment, SetupError } from '../host/environment.ts';
import { configuredTeams } from '../host/team-list.ts';
import { readAmount } from '../setup/daily-cap.ts';
import { Dialogue } from '../setup/dialogue.ts';
import { openTeam } from '../setup/open-team.ts';
import { alertOwners } from '../setup/test-alert.ts';
import { Wizard } from '../setup/wizard.ts';
import { type Command, readOptions, UsageError } from './command.ts';

const OPTIONS = {
  repo: { type: 'string' },
  template: { type: 'string' },
  name: { type: 'string' },
  chat: { type: 'string' },
  owner: { type: 'string' },
  'daily-usd': { type: 'string' },
  'daily-tokens': { type: 'string' },
  yes: { type: 'boolean', default: false },
  'test-alert': { type: 'boolean', default: false },
} as const;
const NEXT = 'Next: turnbot doctor, then turnbot start. A bot that is running needs a restart.';

function capFlag(unit: 'usd' | 'tokens', typed: string | undefined): number | 'none' | undefined {
  if (typed === undefined) return undefined;
  const amount = readAmount(unit, typed);
  if (amount === undefined) throw new UsageError(`--daily-${unit} takes a number above zero, or none.`);
  return amount;
}

async function alertAgain(environment: Environment): Promise<void> {
  const dialogue = new Dialogue(environment, false);
  const addresses = await configuredTeams(environment);
  if (addresses.length === 0) throw new SetupError('No team is set. First: turnbot setup');
  for (const address of addresses) {
    const { state } = await openTeam(environment, await cliMirror(environment, address));
    if (!(await alertOwners(environment, dialogue, state))) {
      throw new SetupError('Neither Slack nor Discord is connected. First: turnbot setup');
    }
  }
}

export const run: Command = async (environment, argv) => {
  const { values } = readOptions('setup', argv, OPTIONS);
  const chat = values.chat?.toLowerCase();
  if (chat !== undefined && !CHATS.includes(chat)) throw new UsageError(`--chat takes one of: ${CHATS.join(', ')}.`);
  const cap = { usd: capFlag('usd', values['daily-usd']), tokens: capFlag('tokens', values['daily-tokens']) };
  if (values['test-alert']) {
    await alertAgain(environment);
    return 0;
  }
  const dialogue = new Dialogue(environment, !values.yes && Boolean(process.stdin.isTTY && process.stdout.isTTY));
  if (dialogue.isAttended) intro('turnbot setup');
  await new Wizard(environment, dialogue, { ...values, chat, cap }).run();
  if (dialogue.isAttended) outro(NEXT);
  else dialogue.say(NEXT);
  return 0;
};
