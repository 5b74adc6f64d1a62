import { basename, posix } from 'node:path';
import { isText, netChange } from '../record/net-change.ts';
import { urlOf } from '../record/remote.ts';
import { entryAt, isRegular, namesAt } from '../record/trees.ts';
import { LIMITS } from '../rules/limits.ts';
import { foldCase } from '../rules/names.ts';
import { refuse, refuseWith } from '../rules/refusal.ts';
import type { Team } from '../team.ts';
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

export async function showOrder(team: Team, id: number): Promise<Reply> {
  const { objects } = team.repo;
  const order = await team.order(id);
  if (!order) return refuse({ why: 'not-open', order: id, exists: false });
  const { steps = [], usage, summary, result, report, findings = [] } = order;
  const commit = steps.at(-1)?.to;
  const facts = [
    `${order.from} to ${order.agent}`,
    order.parked ? 'parked' : order.status,
    usage ? usageText(usage) : [],
  ];
  const heading: Line = [strong(`Order ${id}`), ` · ${facts.flat().join(' · ')}`];
  if (commit) heading.push(' · ', commitSpan(commit, webPageOf(await urlOf(team.repo))));

  const changes = await netChange(objects, steps);
  const diff = diffText(await textChanges(objects, changes.slice(0, FILES_SHOWN))).slice(0, SHOWN_CHARS);
  const parts = [
    order.text,
    summary === undefined ? '' : `**Result**\n${result ?? summary}`,
    [report ?? [], findingLines(findings, 10)].flat().join('\n'),
    diff && fenced(diff, 'diff'),
    changes.length > FILES_SHOWN ? `…and ${changes.length - FILES_SHOWN} more files` : '',
  ];
  return answer({ lines: [heading], body: team.redact(paragraphs(...parts)) });
}

/** Reads git's objects and never the disk, so no path or link leads out of the repository. */
export async function showPath(team: Team, typed: string): Promise<Reply> {
  const { objects } = team.repo;
  const { tip } = team.snapshot;
  let path = '';
  for (const part of posix
    .normalize(typed)
    .split('/')
    .filter((name) => name !== '' && name !== '.')) {
    const names = await namesAt(objects, tip, path);
    const name = names.includes(part) ? part : names.find((candidate) => foldCase(candidate) === foldCase(part));
    if (name === undefined)
      return refuseWith(
        `There is no ${typed} in the repository. ${path || 'Its top folder'} holds: ${names.slice(0, 30).join(', ')}`,
      );
    path = posix.join(path, name);
  }
  const entry = await entryAt(objects, tip, path);
  const lines = [[code(path || '.')]];
  if (!isRegular(entry)) {
    const names = await namesAt(objects, tip, path);
    return names.length > 0
      ? answer({ lines, body: fenced(names.slice(0, 300).join('\n')) })
      : refuseWith(`${path} is a link, which I do not follow.`);
  }
  const bytes = await objects.read(entry.oid);
  if (bytes.length > LIMITS.attachmentBytes)
    return refuse({ why: 'over-limit', what: 'bytes in an attachment', limit: LIMITS.attachmentBytes });
  if (!isText(bytes)) return answer({ lines, files: [{ name: basename(path), bytes }] });
  const text = team.redact(new TextDecoder().decode(bytes));
  return answer({ lines, body: isProse(path) ? text : fenced(text.trimEnd()) });
}
