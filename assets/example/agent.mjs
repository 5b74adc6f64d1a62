// Plays every role of the example team, as a `command` runner. It is a script, not a model.
// The prompt arrives on standard input. Exit 0 hands the work in, and the last line printed is the summary.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { text as readAll } from 'node:stream/consumers';

const LONG_SENTENCE_WORDS = 30;
const { TURNBOT_AGENT: agent, TURNBOT_ORDER: order } = process.env;
const prompt = await readAll(process.stdin);

const read = (path) => readFileSync(path, 'utf8');
const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;
const words = (text) => text.match(/[\p{L}\p{N}][\p{L}\p{N}'’-]*/gu) ?? [];
const unwrap = (text) => text.replace(/\s+/g, ' ').trim();
const escapeHtml = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function section(heading) {
  const found = prompt.split(/^## /m).find((part) => heading.test(part)) ?? '';
  return unwrap(found.split('\n').slice(1).join('\n'));
}

function markdownIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith('.md'));
  return names.sort().map((name) => `${folder}/${name}`);
}

function allChapters() {
  return markdownIn('chapters').map((path) => {
    const text = read(path);
    const [heading, ...body] = text.split('\n');
    const name = basename(path);
    return { path, name, text, number: Number.parseInt(name, 10), title: heading.slice(2), body: body.join('\n') };
  });
}

/** The chapters that the order names ("chapter 2", "chapters 1-10"), or else all of them. */
function orderedChapters() {
  const [, first, last = first] = /chapters? (\d+)(?:\s*[-–]\s*(\d+))?/i.exec(section(/^Order \d+ from /)) ?? [];
  return allChapters().filter(({ number }) => !first || (number >= Number(first) && number <= Number(last)));
}

function logbook() {
  const lines = read('sources/logbook.md').matchAll(/^- ([\d-]+), (.+?): (.+)$/gm);
  return [...lines].map(([, date, writer, entry]) => ({ date, writer, entry }));
}

function write(path, lines) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${lines.join('\n')}\n`);
}

function report(path, title, lines) {
  write(path, [`# ${title}`, '', `Written for order ${order} by a script, not a model.`, '', ...lines]);
  return path;
}

function coordinator() {
  const chapters = allChapters();
  const rows = chapters.map(({ name, body }) => `- ${name}: ${count(words(body).length, 'word')}`);
  const path = report('plan/status.md', 'State of the book', rows);
  const total = words(chapters.map(({ body }) => body).join(' ')).length;
  return `The book has ${count(chapters.length, 'chapter')} and ${count(total, 'word')}, see ${path}.`;
}

function author() {
  const chapters = allChapters().filter(({ title }) => title !== 'Chronology');
  const book = unwrap(chapters.map(({ body }) => body).join(' '));
  const unused = logbook().find(({ entry }) => !book.includes(entry.slice(0, -1)));
  if (!unused) return 'Every logbook entry is quoted already, so I wrote nothing.';
  const path = `chapters/${String(chapters.length + 1).padStart(2, '0')}-entry-${unused.date}.md`;
  write(path, [`# The entry of ${unused.date}`, '', `That day, ${unused.writer} wrote:`, '', `> ${unused.entry}`]);
  return `Started ${path} from a logbook entry that no chapter quoted.`;
}

function chronologist() {
  const rows = logbook().map(({ date, writer, entry }) => `${date}, ${writer}: “${entry}”\n`);
  const path = report('chapters/99-chronology.md', 'Chronology', [rows.sort().join('\n').trimEnd()]);
  return `Put ${count(rows.length, 'logbook date')} in order in ${path}.`;
}

function editor() {
  const fixes = [];
  for (const { path, text } of orderedChapters()) {
    const edited = text.replace(/(?<=\s)(the|an?|and|for|of|to)\s+\1(?=\s)/g, (_slip, word) => {
      fixes.push(`- ${path}: doubled word *${word}*`);
      return word;
    });
    writeFileSync(path, edited);
  }
  const path = report('reports/editor/slips.md', 'Slips', fixes.length > 0 ? fixes : ['None found.']);
  return `Fixed ${count(fixes.length, 'doubled word')}, see ${path}.`;
}

function critic() {
  const measured = orderedChapters().map(({ name, body }) => {
    const sentences = unwrap(body).split(/(?<=[.!?]”?) /);
    const lengths = sentences.map((sentence) => words(sentence).length);
    return { name, opening: lengths[0], long: lengths.filter((length) => length > LONG_SENTENCE_WORDS).length };
  });
  const path = report('reports/critic/openings.md', 'Openings and long sentences', [
    `| Chapter | Words in the opening sentence | Sentences over ${LONG_SENTENCE_WORDS} words |`,
    '| --- | --- | --- |',
    ...measured.map(({ name, opening, long }) => `| ${name} | ${opening} | ${long} |`),
  ]);
  const slow = measured.filter(({ opening }) => opening > LONG_SENTENCE_WORDS).length;
  return `Measured ${count(measured.length, 'chapter')} and found ${count(slow, 'slow opening')}, see ${path}.`;
}

function factChecker() {
  const numbersIn = (text) => new Set(text.match(/\d+/g));
  const known = numbersIn([...markdownIn('sources'), ...markdownIn('facts')].map(read).join(' '));
  const claims = orderedChapters().flatMap(({ name, body }) => {
    const prose = body.replace(/^Written for order .*/m, '');
    return [...numbersIn(prose)].map((number) => ({ name, number, found: known.has(number) }));
  });
  const rows = claims.map(({ name, number, found }) => `- ${name}: ${number} is in ${found ? 'a' : '**no**'} source`);
  const path = report('reports/fact-checker/numbers.md', 'Numbers', rows);
  const missing = claims.filter(({ found }) => !found).length;
  return `Looked up ${count(claims.length, 'number')} and found no source for ${missing}, see ${path}.`;
}

function translator() {
  const glossary = [...read('translations/pl/glossary.md').matchAll(/^- (.+): (.+)$/gm)];
  const chapters = orderedChapters();
  for (const { name, title, text } of chapters) {
    const used = glossary.filter(([, english]) => text.toLowerCase().includes(english));
    const rows = used.map(([line]) => line);
    report(`translations/pl/${name}`, `Polish terms for: ${title}`, rows);
  }
  return `A script cannot translate, so I listed the Polish terms for ${count(chapters.length, 'chapter')} in translations/pl/.`;
}

function typesetter() {
  const chapters = allChapters();
  const block = (text) => {
    const tag = text.startsWith('>') ? 'blockquote' : 'p';
    return `<${tag}>${escapeHtml(unwrap(text.replace(/^> ?/gm, '')))}</${tag}>`;
  };
  const path = 'typeset/out/book.html';
  write(path, [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    '<title>The Light at Vellmouth</title>',
    '<style>body { font: 1.15rem/1.6 Georgia, serif; max-width: 34em; margin: 3em auto; padding: 0 1em }</style>',
    `<h1>The Light at Vellmouth</h1><p>Fiction, set for order ${order} by a script, not a model.</p>`,
    ...chapters.flatMap(({ title, body }) => [
      `<h2>${escapeHtml(title)}</h2>`,
      ...body.trim().split('\n\n').map(block),
    ]),
  ]);
  const summary = `Set ${count(chapters.length, 'chapter')} as ${path}.`;
  // Exit 0 alone would hand in too, but only `done` can attach a file.
  const handIn = spawnSync('turnbot', ['done', '--attach', path, summary], { stdio: 'inherit' });
  if (handIn.status !== 0) console.log('The book could not be attached.');
  return summary;
}

const roles = new Map([
  ['coordinator', { work: coordinator, skill: 'count the words in each chapter' }],
  ['author', { work: author, skill: 'start a chapter from an unused logbook entry' }],
  ['author-gpt', { work: chronologist, skill: 'write a chronology from the logbook' }],
  ['editor', { work: editor, skill: 'remove doubled words' }],
  ['critic', { work: critic, skill: 'measure openings and long sentences' }],
  ['fact-checker', { work: factChecker, skill: 'look up every number in the sources' }],
  ['translator', { work: translator, skill: 'list the Polish terms that a chapter needs' }],
  ['typesetter', { work: typesetter, skill: 'build the book as an HTML page' }],
]);

const role = roles.get(agent);
if (!role) {
  console.error(`The example script has no role "${agent}". It plays: ${[...roles.keys()].join(', ')}.`);
  process.exit(1);
}

if (!existsSync('chapters')) {
  console.error('The example script works only on the example book, and this repository has no chapters/.');
  process.exit(1);
}

console.log(`I am a script, not a model: all I can do is ${role.skill}.`);
if (order) {
  console.log(`Script: ${role.work()}`);
} else {
  if (section(/^Unread mail/)) console.log('My mail arrived, but I cannot understand it.');
  console.log(`To see me work: /turn assign ${agent} ${role.skill}`);
}
