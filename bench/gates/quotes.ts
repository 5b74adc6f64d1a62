// Times the quotes gate on a wholly rewritten 1 MB chapter against 20 MB of sources.
// Argument: any long text, whose words are drawn at random to make both. docs/gates.md has the command.
import { readFileSync } from 'node:fs';
import { checkQuotes } from '../../src/gates/quotes/check.ts';

const [textPath] = process.argv.slice(2);
if (!textPath) throw new Error('Give the path of a long text.');
const vocabulary = readFileSync(textPath, 'utf8').match(/\p{L}+/gu) ?? [];
const MEGABYTE = 1_000_000;

let seed = 1;
function below(limit: number): number {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

function sentence(): string {
  return Array.from({ length: 8 + below(16) }, () => vocabulary[below(vocabulary.length)]).join(' ');
}

function megabyteOf(line: () => string): string[] {
  const lines = [];
  for (let bytes = 0; bytes < MEGABYTE; bytes += Buffer.byteLength(lines.at(-1) ?? '') + 1) lines.push(line());
  return lines;
}

const sourceLines = Array.from({ length: 20 }, () => megabyteOf(sentence));
const sources = sourceLines.map((lines, number) => ({ path: `sources/${number}.md`, text: lines.join('\n') }));
const quotable = sourceLines.flat();
const quoted = (): string => quotable[below(quotable.length)] ?? '';

const CHAPTERS: Record<string, () => string> = {
  'no quotation': () => `${sentence()}.\n`,
  'all right': () => `${sentence()}: „${quoted()}”.\n`,
  'all with a changed word': () => `${sentence()}: „${quoted().replace(/ \S+ /, ' changed ')}”.\n`,
  'all invented': () => `${sentence()}: „${sentence()}”.\n`,
};
for (const [name, paragraph] of Object.entries(CHAPTERS)) {
  const [before = '', after = ''] = [megabyteOf(paragraph).join('\n'), megabyteOf(paragraph).join('\n')];
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  const findings = checkQuotes(sources, [{ path: 'chapter.md', before, after }]);
  const { user, system } = process.cpuUsage(cpuBefore);
  const times = `${Math.round(performance.now() - startedAt)} ms (${Math.round((user + system) / 1000)} ms of CPU)`;
  console.log(`${name}: ${after.split('„').length - 1} quotations, ${findings.length} findings, ${times}`);
}
