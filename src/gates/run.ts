import { basename } from 'node:path';
import { GATES_FOLDER, isSettingsPath, NOTE_FILES } from '../record/layout.ts';
import type { Objects, Oid } from '../record/objects.ts';
import type { Repository } from '../record/remote.ts';
import { netChange } from '../record/steps.ts';
import { textOf } from '../record/texts.ts';
import { type Entry, type FileChange, filesAt, isRegular } from '../record/trees.ts';
import { findingId } from '../rules/hand-in.ts';
import { stepsOf } from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Order, State } from '../rules/state.ts';
import { checkMarkers, checkPaths } from './files.ts';
import type { ChangedText, Finding } from './finding.ts';
import { baseFolders, matcherOf } from './globs.ts';
import { checkNames } from './names/check.ts';
import { checkOwns, recordFinding } from './owns.ts';
import { checkQuotes, hasQuotations } from './quotes/check.ts';

/** An order, with its work in the commit `tip`. */
interface Candidate {
  repo: Repository;
  state: State;
  order: Order;
  tip: Oid;
  /** The commit whose settings are in force. */
  settingsAt: Oid;
}

export interface GateScript {
  name: string;
  oid: Oid;
  /** Whether its verdict depends on this file. */
  reads(path: string): boolean;
}

/** A candidate with what the gates are to look at. */
export interface Submission extends Candidate {
  /** The net change of the order's own commits. */
  changes: FileChange[];
  /** The scripts that this change concerns. */
  scripts: GateScript[];
}

async function fileText(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  return isRegular(entry) ? textOf(objects, entry) : undefined;
}

async function changedTexts(objects: Objects, changes: FileChange[], globs: string[]): Promise<ChangedText[]> {
  const isChecked = matcherOf(globs);
  // A file that was only moved adds no text.
  const removed = new Set(changes.flatMap(({ before, after }) => (before && !after ? before.oid : [])));
  const texts: ChangedText[] = [];
  for (const { path, before, after } of changes) {
    const text = isChecked(path) && !removed.has(after?.oid ?? '') ? await fileText(objects, after) : undefined;
    if (text !== undefined) texts.push({ path, before: (await fileText(objects, before)) ?? '', after: text });
  }
  return texts;
}

/** Files as the tip has them, but without this order's own changes, so that an agent cannot vouch for itself. */
async function references(
  { repo, tip }: Candidate,
  changes: FileChange[],
  globs: string[],
): Promise<{ path: string; text: string }[]> {
  const isWanted = matcherOf(globs);
  const listings = await Promise.all(baseFolders(globs).map((folder) => filesAt(repo.objects, tip, folder)));
  const entries = new Map<string, Entry | undefined>(listings.flatMap((listing) => [...listing]));
  for (const { path, before } of changes) entries.set(path, before);
  const wanted = [...entries].filter(([path]) => isWanted(path));
  const read = await Promise.all(
    wanted.map(async ([path, entry]) => ({ path, text: await fileText(repo.objects, entry) })),
  );
  return read.flatMap(({ path, text }) => (text === undefined ? [] : { path, text }));
}

/** What the names and quotes gates say, without what an owner has accepted before. */
export async function proseFindings(candidate: Submission): Promise<Finding[]> {
  const { changes } = candidate;
  const { objects } = candidate.repo;
  const { names, quotes } = candidate.state.settings.gates;
  const findings: Finding[][] = [];
  const named = names ? await changedTexts(objects, changes, names.in) : [];
  if (names && named.length > 0) {
    findings.push(...(await references(candidate, changes, [names.list])).map((list) => checkNames(list, named)));
  }
  const quoting = quotes ? await changedTexts(objects, changes, quotes.in) : [];
  if (quotes && hasQuotations(quoting)) {
    const sources = await references(candidate, changes, [...quotes.sources, ...Object.values(NOTE_FILES)]);
    findings.push(checkQuotes(sources, quoting));
  }
  const accepted = new Set(candidate.state.acceptedFindings);
  return findings.flat().filter((finding) => !accepted.has(findingId(finding)));
}

export async function gateScripts(objects: Objects, settingsAt: Oid): Promise<[string, Entry][]> {
  const isScript = ([path, entry]: [string, Entry]): boolean =>
    isRegular(entry) && /^\.turnbot\/gates\/(?!\.|readme)[^/]+$/i.test(path);
  return [...(await filesAt(objects, settingsAt, GATES_FOLDER))].filter(isScript);
}

/** The scripts that a change of these files concerns. The settings may name a script without its extension. */
async function scriptsFor(
  objects: Objects,
  { state, settingsAt }: Pick<Candidate, 'state' | 'settingsAt'>,
  paths: string[],
): Promise<GateScript[]> {
  const settings = new Map(Object.entries(state.settings.gates.scripts ?? {}));
  const scripts = (await gateScripts(objects, settingsAt)).map(([path, { oid }]) => {
    const name = basename(path);
    const globs = (settings.get(name) ?? settings.get(name.replace(/\.\w+$/, '')))?.in;
    return { name, oid, reads: globs ? matcherOf(globs) : () => true };
  });
  return scripts.filter(({ reads }) => paths.some((path) => reads(path)));
}

export async function submissionOf(candidate: Candidate): Promise<Submission> {
  const { repo, order, tip } = candidate;
  const changes = await netChange(repo, stepsOf(order) ?? [], tip);
  return {
    ...candidate,
    changes,
    scripts: await scriptsFor(
      repo.objects,
      candidate,
      changes.map(({ path }) => path),
    ),
  };
}

/** Whether it needs a gate that may take long, and so must not run while the branch is being read. */
export function needsSlowGates({ state, changes, scripts }: Submission): boolean {
  const { names, quotes } = state.settings.gates;
  const isProse = matcherOf(names?.in ?? []);
  const mayQuote = matcherOf(quotes?.in ?? []);
  return scripts.length > 0 || changes.some(({ path, after }) => after && (isProse(path) || mayQuote(path)));
}

/** Each agent that has had the order answers for the files that it changed itself. */
async function ownsFindings({ repo, state, order, changes }: Submission): Promise<Finding[]> {
  const steps = stepsOf(order) ?? [];
  const paths = changes.map(({ path }) => path);
  if (steps.every(({ agent }) => agent === undefined)) return checkOwns(settingsOf(state.settings, order.agent), paths);

  const findings: Finding[] = [];
  for (const settings of state.settings.agents) {
    const { name } = settings;
    const own = await netChange(
      repo,
      steps.filter(({ agent = order.agent }) => agent === name),
    );
    const touched = own.map(({ path }) => path).filter((path) => paths.includes(path));
    findings.push(...checkOwns(settings, touched, name === order.agent ? name : `${name}, who had this order before,`));
  }
  return findings;
}

/** What the gates say that are quick, and give every reader the same answer. */
export async function quickFindings(submission: Submission): Promise<Finding[]> {
  const { repo, state, order, changes } = submission;
  const tampered = (order.tampered ?? []).filter((path) => !isSettingsPath(path) || state.proposal);
  return [
    ...checkPaths(changes),
    ...(await checkMarkers(repo.objects, changes)),
    ...tampered.map(recordFinding),
    ...(await ownsFindings(submission)),
  ];
}
