import { matcherOf } from '../gates/globs.ts';
import type { Git } from '../record/git.ts';
import { plainName } from './new-team.ts';

/** What a repository shows of who works where. */
export interface Survey {
  files: Set<string>;
  folders: Set<string>;
  /** The files that each author has changed, by the author's plain name. */
  changedBy: Map<string, Set<string>>;
}

export interface Proposal {
  glob: string;
  reason: string;
}

const COMMITS_READ = 2000;
const WRITING =
  /^(writ|edit|sav|put|keep|own|updat|chang|add|creat|append|fix|stor|maintain|commit|output|record)(e|es|s|ing)?$/;
const READING = /^(read|reads|reading|see|check|checks|against|from|consult|follow|compare|run|review|use)$/;
const FORBIDDING = /\b(never|not|cannot|except|avoid)\b|n['’]t\b/;

function foldersOf(path: string): string[] {
  const parts = path.split('/').slice(0, -1);
  return parts.map((_part, index) => parts.slice(0, index + 1).join('/'));
}

/** As of the checked-out commit, with the files that are not committed yet. */
export async function surveyRepository(git: Git): Promise<Survey> {
  const listed = await git.run(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const files = new Set(listed.normalize('NFC').split('\0').filter(Boolean));
  const changedBy = new Map<string, Set<string>>();
  // It fails in a repository without commits, which has no authors.
  const log = await git.try(['log', '-z', '--no-merges', `-${COMMITS_READ}`, '--name-only', '--format=%x01%an']);
  for (const commit of log.stdout.normalize('NFC').split('\x01')) {
    const [author = '', ...paths] = commit.split(/\0\n?/);
    const name = plainName(author, 32);
    const changed = changedBy.get(name) ?? new Set();
    for (const path of paths) if (files.has(path)) changed.add(path);
    changedBy.set(name, changed);
  }
  return { files, folders: new Set([...files].flatMap(foldersOf)), changedBy };
}

/** The nearest English verb before a path tells what the agent does with it. Other languages give `unknown`. */
function purposeAfter(clause: string): 'write' | 'other' | 'unknown' {
  const lowered = clause.toLowerCase();
  if (FORBIDDING.test(lowered)) return 'other';
  const verb = lowered.split(/[\s,:]+/).findLast((word) => WRITING.test(word) || READING.test(word));
  if (verb === undefined) return 'unknown';
  return WRITING.test(verb) ? 'write' : 'other';
}

/** `reports/critic/<n>.md` and `chapters/*.md` stand for their folders. */
function placeNamed(word: string, { files, folders }: Survey, mayBeNew: boolean): string | undefined {
  const path = word.replace(/^(\*\*|[(["'`“„])*(\.\/)?|(\*\*|[)\]"'`”,.:;!?])*$/g, '');
  if (files.has(path) && /[./`]/.test(word)) return path;
  if (!/[/`]/.test(word)) return undefined;
  const plain = path.replace(/[^/]*[*<{].*$/, '');
  if (mayBeNew && /^([\p{L}\p{N}_-]+\/)+$/u.test(plain)) return plain;
  const folder = foldersOf(`${plain}/`).findLast((one) => folders.has(one));
  return folder && `${folder}/`;
}

function namedPlaces(instruction: string, survey: Survey): string[] {
  const clauses = instruction.normalize('NFC').split(/[.;!?]\s|\n\s*(?:\n|[-*] )|\bbut\b/);
  return clauses.flatMap((clause) =>
    Array.from(clause.matchAll(/`[^`]+`|\S+/g)).flatMap(({ 0: word, index }) => {
      const purpose = purposeAfter(clause.slice(0, index));
      return purpose === 'other' ? [] : (placeNamed(word, survey, purpose === 'write') ?? []);
    }),
  );
}

/** `reports/critic` for the critic, and `translations` for the translator. */
function rolePlaces(agent: string, { folders }: Survey): string[] {
  const stem = agent.replace(/(?<=.{4})[eo]r$/, '');
  const forms = [agent, `${agent}s`, ...['s', 'ing', 'ion', 'ions'].map((ending) => stem + ending)];
  const fits = (folder: string): boolean =>
    folder === stem || forms.includes(plainName(folder.slice(folder.lastIndexOf('/') + 1), 40));
  return [...folders].filter((folder) => folder.split('/').length <= 2 && fits(folder)).map((folder) => `${folder}/`);
}

/** A place is a file's path, or a folder's with a slash at its end. */
function globOf(place: string): string {
  const literal = place.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');
  return place.endsWith('/') ? `${literal}**` : literal;
}

/** Empty if nothing shows what the agent works on. */
export function proposeOwns(agent: string, instruction: string, survey: Survey): Proposal[] {
  const reasons = new Map<string, string>();
  for (const place of rolePlaces(agent, survey)) reasons.set(place, 'matches its name');
  for (const place of namedPlaces(instruction, survey)) reasons.set(place, 'named in its instruction');
  const isCovered = matcherOf([...reasons.keys()].map(globOf));
  for (const path of survey.changedBy.get(agent) ?? []) {
    if (!isCovered(path)) reasons.set(path.replace(/\/.*/s, '/'), 'it has committed there');
  }
  const places = [...reasons.keys()];
  return [...reasons]
    .filter(([place]) => !places.some((outer) => outer !== place && outer.endsWith('/') && place.startsWith(outer)))
    .map(([place, reason]) => ({ glob: globOf(place), reason }));
}
