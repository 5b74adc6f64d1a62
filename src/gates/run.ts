import { basename } from 'node:path';
import { hasSandbox } from '../process/sandbox.ts';
import { withCheckout } from '../record/export-tree.ts';
import { GATES_FOLDER, isSettingsPath, NOTE_FILES } from '../record/layout.ts';
import { netChange } from '../record/net-change.ts';
import type { Objects, Oid } from '../record/objects.ts';
import type { Repository } from '../record/remote.ts';
import { textOf } from '../record/texts.ts';
import { type Entry, entryAt, type FileChange, filesAt, isRegular, isSame } from '../record/trees.ts';
import { findingId } from '../rules/hand-in.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Order, State } from '../rules/state.ts';
import type { ChangedText, Finding } from './finding.ts';
import { baseFolders, matcherOf } from './globs.ts';
import { checkNames } from './names/check.ts';
import { checkOwns, recordFinding } from './owns.ts';
import { checkQuotes, hasQuotations } from './quotes/check.ts';
import { runGateScripts } from './scripts.ts';

/** How this host runs a team's gate scripts. */
export interface ScriptHost {
  path: string;
  hidden: string[];
  registry?: string;
  withoutSandbox: 'run' | 'skip' | 'fail';
}

/** An order, with its work on the branch at `tip`. */
export interface Candidate {
  repo: Repository;
  state: State;
  order: Order;
  tip: Oid;
  /** The commit whose settings are in force. */
  settingsAt: Oid;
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

async function proseFindings(candidate: Candidate, changes: FileChange[]): Promise<Finding[]> {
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
  return findings.flat();
}

export async function gateScripts(objects: Objects, settingsAt: Oid): Promise<[string, Entry][]> {
  const isScript = ([path, entry]: [string, Entry]): boolean =>
    isRegular(entry) && /^\.turnbot\/gates\/(?!\.|readme)[^/]+$/i.test(path);
  return [...(await filesAt(objects, settingsAt, GATES_FOLDER))].filter(isScript);
}

async function scriptFindings(candidate: Candidate, changes: FileChange[], host: ScriptHost): Promise<Finding[]> {
  const { repo, state, order, tip, settingsAt } = candidate;
  const files = await gateScripts(repo.objects, settingsAt);
  if (files.length === 0 || changes.length === 0) return [];
  if (host.withoutSandbox !== 'run' && !(await hasSandbox())) {
    const message =
      'this host has no sandbox for gate scripts. An owner must install bubblewrap, or set unsandboxedGates: true in config.yaml';
    return host.withoutSandbox === 'skip' ? [] : [{ gate: 'scripts', message, subject: 'sandbox' }];
  }
  const scripts = await Promise.all(
    files.map(async ([path, { oid }]) => ({ name: basename(path), bytes: await repo.objects.read(oid) })),
  );
  const changed = changes.filter(({ after }) => after).map(({ path }) => path);
  const { timeoutMs } = state.settings.gates;
  return withCheckout(repo, tip, (dir) =>
    runGateScripts({ ...host, scripts, dir, changed, agent: order.agent, order: order.id, timeoutMs }),
  );
}

/** What the gates say of the net change that the order's holder made. */
export async function runGates(candidate: Candidate, host: ScriptHost): Promise<Finding[]> {
  const { repo, state, order, tip } = candidate;
  const changes: FileChange[] = [];
  for (const change of await netChange(repo.objects, order.steps ?? [])) {
    if (!isSame(await entryAt(repo.objects, tip, change.path), change.before)) changes.push(change);
  }
  const paths = changes.map(({ path }) => path);
  const tampered = (order.tampered ?? []).filter((path) => !isSettingsPath(path) || state.proposal);
  const findings = [
    ...tampered.map(recordFinding),
    ...checkOwns(settingsOf(state.settings, order.agent), paths),
    ...(await proseFindings(candidate, changes)),
    ...(await scriptFindings(candidate, changes, host)),
  ];
  const accepted = new Set(state.acceptedFindings);
  return findings.filter((finding) => !accepted.has(findingId(finding)));
}
