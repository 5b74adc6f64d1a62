import { basename, posix } from 'node:path';
import type { Objects, Oid } from '../record/objects.ts';
import { urlOf } from '../record/remote.ts';
import { netChange } from '../record/steps.ts';
import { isText } from '../record/texts.ts';
import { entryAt, type FileChange, isRegular, namesAt } from '../record/trees.ts';
import { collectWork, outsideRecord } from '../record/work.ts';
import { LIMITS } from '../rules/limits.ts';
import { exactName } from '../rules/names.ts';
import { stepsOf } from '../rules/queries.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import { keptPlace } from '../rules/runs.ts';
import type { Order } from '../rules/state.ts';
import { keptContents } from '../team/keep.ts';
import type { Team } from '../team/team.ts';
import { code, type Line, strong } from '../views/card.ts';
import { diffText, isProse } from '../views/diff.ts';
import { findingLines } from '../views/findings.ts';
import { commitSpan, webPageOf } from '../views/links.ts';
import { fenced, paragraphs } from '../views/markdown.ts';
import { usageText } from '../views/status.ts';
import { textChanges } from './changes.ts';
import { answer } from './record.ts';
import type { Reply } from './verb.ts';

const FILES_SHOWN = 100;
const SHOWN_CHARS = 500_000;

async function changesText(objects: Objects, title: string, changes: FileChange[]): Promise<string> {
  if (changes.length === 0) return '';
  const shown = await textChanges(objects, changes.slice(0, FILES_SHOWN));
  const legend = shown.some(({ path }) => isProse(path)) ? ' ({+added+} and [-removed-] text is marked)' : '';
  const more = changes.length > FILES_SHOWN ? `…and ${changes.length - FILES_SHOWN} more files` : '';
  return paragraphs(title + legend, fenced(diffText(shown).slice(0, SHOWN_CHARS), 'diff'), more);
}

async function keptText(team: Team, order: Order): Promise<string> {
  const { agent, kept, keptOn } = order;
  if (kept === undefined) return '';
  const title = '**Unfinished work**, which has not landed';
  const contents = await keptContents(team, order);
  if (!contents) return `${title}, was kept as \`${keptPlace(agent, kept, keptOn)}\`. I cannot reach that from here.`;
  const { changes } = await collectWork(team.repo, contents, team.snapshot.tip, agent);
  return changesText(team.repo.objects, title, outsideRecord(changes));
}

export async function showOrder(team: Team, id: number): Promise<Reply> {
  const { objects } = team.repo;
  const order = await team.order(id);
  if (!order) return refuse({ why: 'not-open', order: id, exists: false });
  const steps = stepsOf(order) ?? [];
  const { usage, summary, result, report, findings = [] } = order;
  const commit = steps.at(-1)?.to;
  const facts = [
    `${order.from} to ${order.agent}`,
    order.parked ? 'parked' : order.status,
    usage ? usageText(usage) : [],
  ];
  const heading: Line = [strong(`Order ${id}`), ` · ${facts.flat().join(' · ')}`];
  if (commit) heading.push(' · ', commitSpan(commit, webPageOf(await urlOf(team.repo))));

  const body = paragraphs(
    order.text,
    summary === undefined ? '' : `**Result**\n${result ?? summary}`,
    [report ?? [], findingLines(findings, 10)].flat().join('\n'),
    await changesText(objects, '**Changes**', await netChange(team.repo, steps)),
    await keptText(team, order),
  );
  return answer({ lines: [heading], body: team.redact(body) });
}

/** The path as the repository spells it. A phone may have given it a capital. */
async function findPath(objects: Objects, tip: Oid, typed: string): Promise<string | Refusal> {
  const parts = posix.normalize(typed).split('/');
  let path = '';
  for (const part of parts.filter((name) => name !== '' && name !== '.')) {
    const names = await namesAt(objects, tip, path);
    const name = names.includes(part) ? part : exactName(names, part);
    if (name === undefined) {
      const listed = names.slice(0, 30).join(', ');
      return refuseWith(`There is no ${typed} in the repository. ${path || 'Its top folder'} holds: ${listed}`);
    }
    path = posix.join(path, name);
  }
  return path;
}

/** Reads git's objects and never the disk, so no path or link leads out of the repository. */
export async function showPath(team: Team, typed: string): Promise<Reply> {
  const { objects } = team.repo;
  const { tip } = team.snapshot;
  const path = await findPath(objects, tip, typed);
  if (typeof path !== 'string') return path;
  const entry = await entryAt(objects, tip, path);
  const lines = [[code(path || '.')]];
  if (!isRegular(entry)) {
    const names = await namesAt(objects, tip, path);
    return names.length > 0
      ? answer({ lines, body: fenced(names.slice(0, 300).join('\n')) })
      : refuseWith(`${path} is a link, which I do not follow.`);
  }
  const bytes = await objects.read(entry.oid);
  if (bytes.length > LIMITS.attachmentBytes) {
    return refuse({ why: 'over-limit', what: 'bytes in an attachment', limit: LIMITS.attachmentBytes });
  }
  if (!isText(bytes)) return answer({ lines, files: [{ name: basename(path), bytes }] });
  const text = team.redact(new TextDecoder().decode(bytes));
  return answer({ lines, body: isProse(path) ? text : fenced(text.trimEnd()) });
}
