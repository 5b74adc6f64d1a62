const SECTION_CHARS = 3000;
const FENCE = '```';
const FENCED = /^[ \t]*```[^`\n]*\n([\s\S]*?)(?:\n[ \t]*```[ \t]*$|(?![\s\S]))/m;
const CODE_OR_LINK = /(`[^`\n]+`|!?\[[^[\]\n]+\]\(https?:\/\/[^\s()|]{1,500}\))/;
const EMPHASIS = /\*\*(?=\S)(.+?)(?<=\S)\*\*|(?<![\w*])\*(?=[^\s*])([^*\n]+?)(?<=\S)\*(?![\w*])/g;
/** What a cut must not go through: a link, an entity or a word. */
const UNBREAKABLE = /<[^>]{1,2800}>|&\w+;|[^\s<&]{1,200}|[\s\S]/gu;

/** Every mention and link in Slack starts with `<`, so escaped text can notify nobody. */
export function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function convertInline(part: string, index: number): string {
  if (index % 2 === 1) return part.replace(/^!?\[(.+)\]\((.+)\)$/, '<$2|$1>');
  return part
    .replace(EMPHASIS, (_whole, bold?: string, italic?: string) => (bold ? `*${bold}*` : `_${italic}_`))
    .replace(/~~(?=\S)(.+?)~~/g, '~$1~');
}

function convertLine(line: string): string {
  const heading = /^#{1,6} +(\S.*)$/.exec(line)?.[1];
  const text = heading === undefined ? line.replace(/^(\s*)[-*+] /, '$1• ') : heading.replaceAll('**', '');
  const converted = escapeText(text).split(CODE_OR_LINK).map(convertInline).join('');
  return heading === undefined ? converted : `*${converted.trim()}*`;
}

function pack(pieces: string[], glue: string, maxChars: number): string[] {
  const packs: string[] = [];
  for (const piece of pieces) {
    const last = packs.at(-1);
    if (last !== undefined && last.length + glue.length + piece.length <= maxChars) {
      packs[packs.length - 1] = last + glue + piece;
    } else {
      packs.push(piece);
    }
  }
  return packs;
}

/** Cuts between lines where it can. */
export function cut(mrkdwn: string, maxChars: number): string[] {
  const lines = mrkdwn.split('\n').flatMap((line) => {
    return line.length <= maxChars ? [line] : pack(line.match(UNBREAKABLE) ?? [], '', maxChars);
  });
  return pack(lines, '\n', maxChars);
}

/** Markdown as escaped mrkdwn, in pieces that each fit a section block and close their own code fences. */
export function toSections(markdown: string): string[] {
  const parts = markdown.replaceAll('\r\n', '\n').split(FENCED);
  const pieces = parts.flatMap((part, index) => {
    if (index % 2 === 0) return cut(part.split('\n').map(convertLine).join('\n'), SECTION_CHARS);
    return cut(escapeText(part), SECTION_CHARS - 8).map((code) => `${FENCE}\n${code}\n${FENCE}`);
  });
  const visible = pieces.filter((piece) => piece.trim() !== '').map((piece) => piece.replace(/^\n|\n$/g, ''));
  return pack(visible, '\n', SECTION_CHARS);
}
