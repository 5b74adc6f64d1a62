export interface NamesList {
  /** The words of each line's name and of its other forms, as they are shown in findings. */
  entries: string[][];
  /** Words of the notes after a dash, in lower case. They are never objected to, and never expected. */
  noteWords: Set<string>;
}

const WORD = /\p{L}[\p{L}\p{M}]*/gu;
const NOT_A_NAME = [
  /^\s*---[ \t]*\n\w+:[\s\S]*?\n---/g,
  /<!--[\s\S]*?-->/g,
  /^[ \t]*#.*/gm,
  /^(?![ \t]*[-*+] ).+\n(?:={3,}|-{3,})[ \t]*$/gm,
  /(?<=\])\(.*?\)/g,
];
const BULLET = /^\s*(?:[-*+•–—]|\d+[.)])\s*(?:\[[ x]\])?/i;

/** A word typed in one case says nothing about its capitals, so it gets the usual ones. */
function withCapital(word: string): string {
  const lower = word.toLowerCase();
  if (word !== lower && word !== word.toUpperCase()) return word;
  return lower.replace(/^./u, (first) => first.toUpperCase());
}

export function parseNamesList(raw: string): NamesList {
  let text = raw.normalize('NFC').replace(/\r\n?/g, '\n').trim();
  for (const pattern of NOT_A_NAME) text = text.replace(pattern, '');
  const list: NamesList = { entries: [], noteWords: new Set() };
  for (const line of text.split('\n')) {
    const [name = '', ...notes] = line.replace(BULLET, '').split(/\s(?:--?|–)\s|—/);
    const words = name.match(WORD);
    if (words) list.entries.push(words.map(withCapital));
    for (const word of notes.join(' ').match(WORD) ?? []) list.noteWords.add(word.toLowerCase());
  }
  return list;
}
