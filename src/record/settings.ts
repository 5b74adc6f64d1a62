import type * as z from 'zod';
import { LIMITS } from '../rules/limits.ts';
import { exactName, foldCase, RESERVED_NAMES } from '../rules/names.ts';
import type { AgentSettings, Settings } from '../rules/settings.ts';
import { AGENTS_FOLDER, RecordError, SETTINGS_PATHS, TEAM_FILE } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import { agentSchema, teamSchema } from './settings-schema.ts';
import { diffEntries, entryAt, type FileChange, filesAt, isRegular, textAt } from './trees.ts';
import { parseYamlFile } from './yaml-file.ts';

/** The text of `team.yaml` and of each agent's file, by path. */
export type SettingsFiles = Map<string, string>;

const SILENCE_MS = 20 * 60_000;
const AGENT_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,31}$/u;

/** The name of the agent whose file this is. */
export function agentNameOf(path: string): string | undefined {
  const name = /^\.turnbot\/agents\/([^./][^/]*)\.md$/i.exec(path)?.[1];
  return name === undefined || foldCase(name) === 'readme' ? undefined : foldCase(name);
}

export function splitAgentFile(
  path: string,
  file: string,
): { frontMatter: string; linesBefore: number; instruction: string } {
  const text = file.replaceAll('\r\n', '\n');
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (opening === undefined) return { frontMatter: '', linesBefore: 0, instruction: text.trim() };
  const linesBefore = opening.split('\n').length - 1;
  const rest = text.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new RecordError(`${path}, line ${linesBefore}: the front matter has no closing --- line`);
  const instruction = rest.slice(closing.index + closing[0].length).trim();
  return { frontMatter: rest.slice(0, closing.index), linesBefore, instruction };
}

function parseAgent(path: string, file: string, name: string, team: z.output<typeof teamSchema>): AgentSettings {
  if (RESERVED_NAMES.includes(name)) throw new RecordError(`${path}: "${name}" is reserved. Choose another name`);
  if (!AGENT_NAME.test(name)) {
    throw new RecordError(`${path}: a name has at most 32 letters, digits and hyphens, and no spaces`);
  }
  const { frontMatter: text, linesBefore, instruction } = splitAgentFile(path, file);
  if (text === '' && /^(runner|owns):/.test(instruction)) {
    throw new RecordError(`${path}, line 1: settings must stand between two --- lines`);
  }
  const { stall, budget, runner, ...own } = parseYamlFile({ path, text, linesBefore }, agentSchema);
  return {
    ...own,
    name,
    instruction,
    runner: foldCase(runner),
    budget: budget ?? team.budget,
    pickUpMs: stall?.pickUp ?? team.stall?.pickUp,
    silenceMs: stall?.silence ?? team.stall?.silence ?? SILENCE_MS,
  };
}

export function parseSettings(files: SettingsFiles): Settings {
  const text = files.get(TEAM_FILE);
  if (text === undefined)
    throw new RecordError(`${TEAM_FILE} is missing. To make this repository a team, run: turnbot init`);
  const team = parseYamlFile({ path: TEAM_FILE, text }, teamSchema);

  const agents: AgentSettings[] = [];
  for (const [path, file] of files) {
    const name = agentNameOf(path);
    if (name === undefined) continue;
    if (agents.some((agent) => agent.name === name))
      throw new RecordError(`${path}: another file also names "${name}"`);
    agents.push(parseAgent(path, file, name, team));
  }
  if (agents.length === 0) throw new RecordError(`${AGENTS_FOLDER}: a team needs at least one agent`);
  if (agents.length > LIMITS.agents)
    throw new RecordError(`${AGENTS_FOLDER}: a team has at most ${LIMITS.agents} agents`);
  agents.sort((a, b) => (a.name < b.name ? -1 : 1));

  const names = agents.map(({ name }) => name);
  const coordinator = exactName(names, team.coordinator ?? 'coordinator');
  if (team.coordinator !== undefined && !coordinator) {
    const line = text.split('\n').findIndex((written) => written.startsWith('coordinator')) + 1;
    throw new RecordError(`${TEAM_FILE}, line ${line}: coordinator: the team has no agent "${team.coordinator}"`);
  }
  const { format, budget, stall, checkEvery, parkAfter, permissionTimeout, gates, ...plain } = team;
  return {
    ...plain,
    coordinator,
    agents,
    checkEveryMs: checkEvery,
    parkAfterMs: parkAfter,
    permissionTimeoutMs: permissionTimeout,
    gates: { names: gates.names, quotes: gates.quotes, timeoutMs: gates.timeout },
  };
}

export async function readSettingsFiles(objects: Objects, commit: Oid): Promise<SettingsFiles> {
  const agentFiles = [...(await filesAt(objects, commit, AGENTS_FOLDER))];
  const paths = agentFiles.filter(([path, entry]) => agentNameOf(path) && isRegular(entry)).map(([path]) => path);
  const texts = [TEAM_FILE, ...paths].map(async (path) => ({ path, text: await textAt(objects, commit, path) }));
  return new Map((await Promise.all(texts)).flatMap(({ path, text }) => (text === undefined ? [] : [[path, text]])));
}

export async function readSettings(objects: Objects, commit: Oid): Promise<Settings> {
  return parseSettings(await readSettingsFiles(objects, commit));
}

export async function diffSettings(objects: Objects, from: Oid, to: Oid): Promise<FileChange[]> {
  const diffs = SETTINGS_PATHS.map(async (path) =>
    diffEntries(objects, await entryAt(objects, from, path), await entryAt(objects, to, path), path),
  );
  return (await Promise.all(diffs)).flat();
}
