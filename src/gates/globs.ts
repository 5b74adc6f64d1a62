import picomatch from 'picomatch';

/** A bare folder means all that is in it. macOS and Linux spell accents differently, so both sides are compared in NFC. */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const tidy = (glob: string): string => glob.normalize('NFC').replace(/^\.?\/|\/$/g, '');
  const widen = (glob: string): string[] => [tidy(glob), `${tidy(glob)}/**`].filter(Boolean);
  const included = globs.filter((glob) => !glob.startsWith('!')).flatMap(widen);
  const ignore = globs.filter((glob) => glob.startsWith('!')).flatMap((glob) => widen(glob.slice(1)));
  const isMatch = picomatch(included.length === 0 && ignore.length > 0 ? '**' : included, { dot: true, ignore });
  return (path) => isMatch(path.normalize('NFC'));
}

/** The folder below which everything that these globs match lies. */
export function baseFolders(globs: string[]): string[] {
  const bases = globs.filter((glob) => !glob.startsWith('!')).map((glob) => picomatch.scan(glob).base);
  return [...new Set(bases.map((base) => base.replace(/^\.?\/|\/$/g, '')))];
}
