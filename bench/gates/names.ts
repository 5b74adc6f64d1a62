// Counts the names gate's false alarms on a correct text, and its misses on errors planted in that text.
// Arguments: the text and the names list. docs/gates.md has the command.
import { readFileSync } from 'node:fs';
import { checkNames } from '../../src/gates/names/check.ts';

const [textPath, listPath] = process.argv.slice(2);
if (!textPath || !listPath) throw new Error('Give the path of a text and the path of a names list.');
const text = readFileSync(textPath, 'utf8').normalize('NFC');
const list = { path: listPath, text: readFileSync(listPath, 'utf8').normalize('NFC') };
const check = (after: string) => checkNames(list, [{ path: 'text.txt', before: '', after }]);

let seed = 1;
function below(limit: number): number {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/** Each spoils a random place after the first letter. */
const SLIPS: Record<string, (word: string) => string> = {
  diacritics: (word) => word.normalize('NFD').replace(/\p{M}/gu, '').replaceAll('ł', 'l').replaceAll('Ł', 'L'),
  swapped: (word) => {
    const at = 1 + below(word.length - 2);
    return word.slice(0, at) + word.charAt(at + 1) + word.charAt(at) + word.slice(at + 2);
  },
  dropped: (word) => {
    const at = 1 + below(word.length - 1);
    return word.slice(0, at) + word.slice(at + 1);
  },
  doubled: (word) => {
    const at = 1 + below(word.length - 1);
    return word.slice(0, at + 1) + word.slice(at);
  },
};

// Mentions are found by how they begin, not by the gate's own inflection, so that its gaps count as misses.
const names = list.text.match(/\p{L}{3,}/gu) ?? [];
const isMention = (word: string): boolean =>
  names.some((name) => {
    const stem = name.length > 5 ? name.slice(0, -2) : name.replace(/[aeoy]$/, '');
    return word === name || (stem.length >= 4 && word.startsWith(stem) && word.length <= name.length + 3);
  });
const mentions = [...text.matchAll(/\p{L}+/gu)].filter(([word]) => isMention(word));

const alarms = check(text);
console.log(`${text.match(/\p{L}+/gu)?.length} words, ${names.length} listed words, ${mentions.length} mentions`);
console.log(`${alarms.length} findings in the untouched text`);
for (const alarm of alarms) console.log(`  line ${alarm.line}: ${alarm.message}`);

/** Every third mention at a time, so that the rest of a full name stays right. */
const PASSES = 3;
function plant(spoil: (word: string) => string): { right: string; wrong: string; isCaught: boolean }[] {
  return Array.from({ length: PASSES }).flatMap((_, pass) => {
    const planted: { line: number; right: string; wrong: string }[] = [];
    let spoilt = '';
    let from = 0;
    let line = 1;
    for (const { 0: right, index } of mentions.filter((_, number) => number % PASSES === pass)) {
      const between = text.slice(from, index);
      const wrong = spoil(right);
      line += between.split('\n').length - 1;
      spoilt += between + wrong;
      from = index + right.length;
      if (wrong !== right) planted.push({ line, right, wrong });
    }
    const found = new Set(check(spoilt + text.slice(from)).map((finding) => `${finding.line} ${finding.subject}`));
    return planted.map((each) => ({ ...each, isCaught: found.has(`${each.line} ${each.wrong.toLowerCase()}`) }));
  });
}

for (const [kind, spoil] of Object.entries(SLIPS)) {
  const planted = plant(spoil);
  const score = (some: typeof planted): string => `${some.filter((each) => each.isCaught).length} of ${some.length}`;
  const asListed = planted.filter((each) => names.includes(each.right));
  const others = planted.filter((each) => !names.includes(each.right));
  console.log(`${kind}: caught ${score(asListed)} in listed spellings, ${score(others)} in other forms`);
  const missed = new Set(planted.filter((each) => !each.isCaught).map((each) => each.wrong));
  if (missed.size > 0) console.log(`  missed, for example: ${[...missed].slice(0, 25).join(' ')}`);
}
