/** A command's words, from a shell or from a line of chat. */
export interface Words {
  peek(): string | undefined;
  take(): string | undefined;
  /** The next piece of a text argument. */
  takeText(): string | undefined;
}

export function wordsOfArgv(argv: string[]): Words {
  const left = [...argv];
  return { peek: () => left[0], take: () => left.shift(), takeText: () => left.shift() };
}

const QUOTED = /^(?:["“„«]([^"“”„«»]*)["”“»]|['‘]([^'‘’]*)['’])(?=[:,]?(?:\s|$))[:,]?/u;
const ONLY_OPTIONS = /^(\s+(--|[—–])(first|order|next|rounds|rework|blocked|attach)\b.*)?\s*$/u;

/** Quotes of any style group words. A text is taken exactly as typed, unless one pair of quotes holds all of it. */
export function wordsOfLine(line: string): Words {
  let left = line.trim();
  const next = (): { word: string; length: number } | undefined => {
    const [whole, double, single] = QUOTED.exec(left) ?? /^\S+/.exec(left) ?? [];
    return whole === undefined ? undefined : { word: double ?? single ?? whole, length: whole.length };
  };
  const take = (): string | undefined => {
    const found = next();
    left = left.slice(found?.length).trimStart();
    return found?.word;
  };
  const takeText = (): string | undefined => {
    const quoted = QUOTED.exec(left)?.[0];
    if (quoted && ONLY_OPTIONS.test(left.slice(quoted.length))) return take();
    const text = left;
    left = '';
    return text;
  };
  return { peek: () => next()?.word, take, takeText };
}
