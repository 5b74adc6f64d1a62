import { type Environment, readEnvironment } from '../host/environment.ts';
import { reasonOf } from '../rules/reason.ts';
import { type Command, MACHINE_COMMANDS, UsageError } from './command.ts';

async function commandFor({ vars }: Environment, name: string): Promise<{ command: Command; skip: number }> {
  const machine = MACHINE_COMMANDS.find((one) => one.name === name);
  if (machine) return { command: (await machine.load()).run, skip: 1 };
  if (vars.TURNBOT_RUN) return { command: (await import('./forward.ts')).forward, skip: 0 };
  return { command: (await import('./verb.ts')).run, skip: 0 };
}

async function main(argv: string[]): Promise<number> {
  const environment = readEnvironment();
  try {
    const machine = MACHINE_COMMANDS.find(({ name }) => name === (argv[0] === 'help' ? argv[1] : argv[0]));
    if (machine && (argv[0] === 'help' || argv.includes('--help'))) {
      process.stdout.write(`turnbot ${machine.name} ${machine.usage}\n${machine.summary}\n`);
      return 0;
    }
    const { command, skip } = await commandFor(environment, argv[0] ?? '');
    return await command(environment, argv.slice(skip));
  } catch (error) {
    const wantsStack = error instanceof Error && environment.vars.TURNBOT_LOG === 'debug';
    const said = wantsStack ? String(error.stack) : reasonOf(error);
    process.stderr.write(`${environment.redact(said)}\n`);
    return error instanceof UsageError ? 2 : 1;
  }
}

// A reader that has gone, as after `| head`, is no fault.
process.stdout.on('error', () => undefined);
void main(process.argv.slice(2)).then((code) =>
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code))),
);
