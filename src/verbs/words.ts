/** A command's words, from a shell or from a line of chat. */
export interface Words {
  /** A shell has grouped the words already, and `--` always ends its options. */
  isFromShell: boolean;
  peek(): string | undefined;
  /** Whether the next word stands in quotes, and so is no option. */
  isQuoted(): boolean;
  take(): string | undefined;
  /** The next piece of a text argument. */
  takeText(areOptions: (rest: Words) => boolean): string | undefined;
  /** The words after the next one, to look ahead in. */
  rest(): Words;
}

export function wordsOfArgv(argv: string[]): Words {
  let at = 0;
  const take = (): string | undefined => argv[at++];
  return {
    isFromShell: true,
    peek: () => argv[at],
    isQuoted: () => false,
    take,
    takeText: take,
    rest: () => wordsOfArgv(argv.slice(at + 1)),
  };
}

const QUOTED = /^(?:["“„«]([^"“”„«»]*)["”“»]|['‘]([^'‘’]*)['’])([:,]?)(?=\s|$)/u;

/** Quotes of any style group words. A text is taken exactly as typed, unless one pair of quotes holds all of it. */
export function wordsOfLine(line: string): Words {
  let left = line.trim();
  const next = (): { word?: string; mark?: string; after: string } => {
    const [whole, double, single, mark] = QUOTED.exec(left) ?? /^\S+/.exec(left) ?? [];
    return { word: double ?? single ?? whole, mark, after: left.slice(whole?.length).trimStart() };
  };
  const take = (): string | undefined => {
    const { word, after } = next();
    left = after;
    return word;
  };
  const rest = (): Words => wordsOfLine(next().after);
  return {
    isFromShell: false,
    peek: () => next().word,
    isQuoted: () => next().mark !== undefined,
    take,
    takeText(areOptions) {
      if (next().mark === '' && areOptions(rest())) return take();
      const text = left;
      left = '';
      return text;
    },
    rest,
  };
}
