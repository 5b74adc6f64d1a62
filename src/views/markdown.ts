export function fenced(text: string, language = ''): string {
  const longest = Array.from(text.matchAll(/`{3,}/g)).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Joins the parts that are there. */
export function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function quoted(text: string): string {
  return text.replace(/^/gm, '> ');
}
