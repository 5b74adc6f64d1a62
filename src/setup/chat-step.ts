import type { Platform } from '../chat/platform.ts';
import { CHATS, platforms, platformsIn } from '../chat/platforms.ts';
import type { Person } from '../chat/port.ts';
import { type Environment, listOf, SetupError } from '../host/environment.ts';
import { verbSpecs } from '../reconcile/verb-specs.ts';
import type { Env } from '../record/git.ts';
import { foldCase } from '../rules/names.ts';
import type { Dialogue } from './dialogue.ts';

/** Who could be an owner on one platform. */
interface Candidates {
  people: Person[];
  idQuestion?: string;
  /** Whether this id can be that of someone there. */
  has(id: string): boolean;
}

const SOMEONE_ELSE = 'someone-else';

export async function candidatesOn(platform: Platform, vars: Env): Promise<Candidates> {
  const { driver } = await platform.load();
  const { idQuestion } = driver;
  const people = await driver.people(vars);
  const has = (id: string): boolean => (idQuestion ? platform.userId.test(id) : people.some((one) => one.id === id));
  return { people, idQuestion, has };
}

function ownerHint(people: Person[]): string {
  const named = people.slice(0, 10).map(({ id, name }) => `${name} (${id})`);
  return `Pass --owner with a name or an id, such as: ${named.join(', ')}.`;
}

function findOwner({ people, has }: Candidates, typed: string): string {
  const wanted = foldCase(typed.replace(/^@/, ''));
  const [first, second] = people.filter(({ name }) => foldCase(name) === wanted);
  if (first && !second) return first.id;
  if (has(typed)) return typed;
  throw new SetupError(`"${typed}" is not exactly one person. ${ownerHint(people)}`);
}

async function askOwner(dialogue: Dialogue, { people, idQuestion, has }: Candidates): Promise<string> {
  const otherwise = ownerHint(people);
  const options = people.map(({ id, name }) => ({ value: id, label: name }));
  if (idQuestion) options.push({ value: SOMEONE_ELSE, label: 'Someone else' });
  const suggested = people.length === 1 ? people[0]?.id : undefined;
  const question = { message: 'Who are you? Only owners steer the team.', suggested, otherwise };
  let owner = await dialogue.choose(question, options);
  while (idQuestion && !has(owner)) owner = await dialogue.text({ message: idQuestion, otherwise });
  return owner;
}

function askChat(dialogue: Dialogue, vars: Env): Promise<string> {
  const question = {
    message: 'Where do you want to steer the team?',
    suggested: platformsIn(vars)[0]?.name,
    otherwise: `Pass --chat with one of ${CHATS.join(', ')}, or run turnbot setup in a terminal to be asked.`,
  };
  return dialogue.choose(question, [
    ...platforms.map(({ name, title }) => ({ value: name, label: title })),
    { value: 'terminal', label: 'This terminal', hint: 'no alerts to your phone' },
  ]);
}

/** The variables to save, each of them verified. Owners who are set already stay. */
export async function chatStep(
  { vars }: Environment,
  dialogue: Dialogue,
  flags: { chat?: string; owner?: string },
): Promise<Env> {
  const chosen = flags.chat ?? (await askChat(dialogue, vars));
  const platform = platforms.find(({ name }) => name === chosen);
  if (!platform) return {};

  const { driver } = await platform.load();
  const saved = await driver.setUp({ vars, verbs: verbSpecs() }, dialogue);
  const candidates = await candidatesOn(platform, saved);
  const owners = new Set(listOf(vars.TURNBOT_OWNERS));
  if (flags.owner !== undefined) owners.add(findOwner(candidates, flags.owner));
  else if (![...owners].some(candidates.has)) owners.add(await askOwner(dialogue, candidates));
  return { ...saved, TURNBOT_OWNERS: [...owners].join(',') };
}
