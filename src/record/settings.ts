import type * as z from 'zod';
import { LIMITS } from '../rules/limits.ts';
import { exactName, foldCase, RESERVED_NAMES } from '../rules/names.ts';
import type { AgentSettings, Settings } from '../rules/settings.ts';
import { HOUR_MS, MINUTE_MS } from '../rules/units.ts';
import { AGENTS_FOLDER, RecordError, SETTINGS_PATHS, TEAM_FILE } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import { agentSchema, teamSchema } from './settings-schema.ts';
import { diffEntries, entryAt, type FileChange, filesAt, isRegular, textAt } from './trees.ts';
import { damageIn, mistakeIn, parseYamlFile } from './yaml-file.ts';

/** The text of `team.yaml` and of each agent's file, by path. */
export type SettingsFiles = Map<string, string>;

export const SILENCE_MS = 20 * MINUTE_MS;
export const RUN_LIMIT = { time: 2 * HOUR_MS, usd: 10, tokens: 10_000_000 };
/** No character takes more than four. */
const MAX_BYTES = 4 * LIMITS.textChars;
const AGENT_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,31}$/u;

function tooLong(path: string): RecordError {
  return new RecordError(`${path}: it is longer than ${LIMITS.textChars} characters`);
}

function checkAgentCount(count: number): void {
  if (count > LIMITS.agents) throw new RecordError(`${AGENTS_FOLDER}: a team has at most ${LIMITS.agents} agents`);
}

/** The name of the agent whose file this is. */
export function agentNameOf(path: string): string | undefined {
  const name = /^\.turnbot\/agents\/([^./][^/]*)\.md$/i.exec(path)?.[1];
  return name === undefined || foldCase(name) === 'readme' ? undefined : foldCase(name);
}

export function splitAgentFile(
  path: string,
  file: string,
): { frontMatter: string; linesBefore: number; instruction: string } {
  const text = file.replace(/\r\n?/g, '\n');
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (opening === undefined) return { frontMatter: '', linesBefore: 0, instruction: text.trim() };
  const linesBefore = opening.split('\n').length - 1;
  const rest = text.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new RecordError(`${path}, line ${linesBefore}: the front matter has no closing --- line`);
  const instruction = rest.slice(closing.index + closing[0].length).trim();
  return { frontMatter: rest.slice(0, closing.index), linesBefore, instruction };
}

/** Settings that were taken for part of the instruction would leave the agent free to change any file. */
function checkAgentFile(path: string, text: string, hasFrontMatter: boolean): void {
  if (text.length > LIMITS.textChars) throw tooLong(path);
  const damage = damageIn(text);
  if (damage) throw mistakeIn({ path, text }, damage);
  const offset = hasFrontMatter ? -1 : text.search(/^\uFEFF?(runner|owns):/m);
  if (offset < 0) return;
  throw mistakeIn(
    { path, text },
    { offset, problem: 'settings must stand between two --- lines, at the top of the file' },
  );
}

function parseAgent(path: string, file: string, name: string, team: z.output<typeof teamSchema>): AgentSettings {
  if (RESERVED_NAMES.includes(name)) throw new RecordError(`${path}: "${name}" is reserved. Choose another name`);
  if (!AGENT_NAME.test(name)) {
    throw new RecordError(`${path}: a name has at most 32 letters, digits and hyphens, and no spaces`);
  }
  const { frontMatter: text, linesBefore, instruction } = splitAgentFile(path, file);
  checkAgentFile(path, file, linesBefore > 0);
  const { stall, budget, runner, runLimit, ...own } = parseYamlFile({ path, text, linesBefore }, agentSchema);
  const { time: timeMs, usd, tokens } = { ...RUN_LIMIT, ...team.runLimit, ...runLimit };
  return {
    ...own,
    name,
    instruction,
    runner: foldCase(runner),
    budget: budget ?? team.budget,
    pickUpMs: stall?.pickUp ?? team.stall?.pickUp,
    silenceMs: stall?.silence ?? team.stall?.silence ?? SILENCE_MS,
    runLimit: { timeMs, usd, tokens },
  };
}

export function parseSettings(files: SettingsFiles): Settings {
  const text = files.get(TEAM_FILE);
  if (text === undefined) {
    throw new RecordError(`${TEAM_FILE} is missing. To make this repository a team, run: turnbot init`);
  }
  const team = parseYamlFile({ path: TEAM_FILE, text }, teamSchema);

  const agents: AgentSettings[] = [];
  for (const [path, file] of files) {
    const name = agentNameOf(path);
    if (name === undefined) continue;
    if (agents.some((agent) => agent.name === name)) {
      throw new RecordError(`${path}: another file also names "${name}"`);
    }
    agents.push(parseAgent(path, file, name, team));
  }
  if (agents.length === 0) throw new RecordError(`${AGENTS_FOLDER}: a team needs at least one agent`);
  checkAgentCount(agents.length);
  agents.sort((a, b) => (a.name < b.name ? -1 : 1));

  const names = agents.map(({ name }) => name);
  const coordinator = exactName(names, team.coordinator ?? 'coordinator');
  if (team.coordinator !== undefined && !coordinator) {
    const problem = `coordinator: the team has no agent "${team.coordinator}"`;
    throw mistakeIn({ path: TEAM_FILE, text }, { offset: /\bcoordinator["']? *:/.exec(text)?.index, problem });
  }
  const {
    format,
    budget,
    stall,
    checkEvery,
    parkAfter,
    permissionTimeout,
    gates,
    runLimit,
    private: isPrivate,
    ...plain
  } = team;
  return {
    ...plain,
    coordinator,
    agents,
    isPrivate,
    checkEveryMs: checkEvery,
    parkAfterMs: parkAfter,
    permissionTimeoutMs: permissionTimeout,
    gates: { names: gates.names, quotes: gates.quotes, scripts: gates.scripts, timeoutMs: gates.timeout },
  };
}

export async function readSettingsFiles(objects: Objects, commit: Oid): Promise<SettingsFiles> {
  const agentFiles = [...(await filesAt(objects, commit, AGENTS_FOLDER))];
  const paths = agentFiles.filter(([path, entry]) => agentNameOf(path) && isRegular(entry)).map(([path]) => path);
  checkAgentCount(paths.length);
  const files: SettingsFiles = new Map();
  for (const path of [TEAM_FILE, ...paths]) {
    const entry = await entryAt(objects, commit, path);
    if (!isRegular(entry)) continue;
    if ((await objects.read(entry.oid)).length > MAX_BYTES) throw tooLong(path);
    files.set(path, await objects.text(entry.oid));
  }
  return files;
}

export async function readSettings(objects: Objects, commit: Oid): Promise<Settings> {
  return parseSettings(await readSettingsFiles(objects, commit));
}

/** The team's name as this commit has it, approved or not. Undefined if its settings cannot be read. */
export async function teamNameAt(objects: Objects, commit: Oid): Promise<string | undefined> {
  try {
    return parseYamlFile({ path: TEAM_FILE, text: (await textAt(objects, commit, TEAM_FILE)) ?? '' }, teamSchema).name;
  } catch (error) {
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}

export async function diffSettings(objects: Objects, from: Oid, to: Oid): Promise<FileChange[]> {
  const diffs = SETTINGS_PATHS.map(async (path) =>
    diffEntries(objects, await entryAt(objects, from, path), await entryAt(objects, to, path), path),
  );
  return (await Promise.all(diffs)).flat();
}
