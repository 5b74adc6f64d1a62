import { Document, parseDocument } from 'yaml';
import { splitAgentFile } from './settings.ts';

/** Sets dotted keys and keeps the comments. `undefined` removes a key. */
export function withValues(yaml: string, values: Record<string, unknown>): string {
  const parsed = parseDocument(yaml);
  const document = parsed.contents ? parsed : new Document({});
  for (const [key, value] of Object.entries(values)) {
    const path = key.split('.');
    if (value === undefined) {
      if (document.hasIn(path)) document.deleteIn(path);
      continue;
    }
    // `stall: off` becomes a map again when one of its parts is set.
    if (path.length > 1 && typeof document.get(path[0]) !== 'object') document.delete(path[0]);
    document.setIn(path, typeof value === 'object' ? document.createNode(value, { flow: true }) : value);
  }
  return document.toString({ lineWidth: 0 });
}

export function withAgentValues(
  path: string,
  file: string,
  values: Record<string, unknown>,
  instruction?: string,
): string {
  const parts = splitAgentFile(path, file);
  return `---\n${withValues(parts.frontMatter, values)}---\n\n${instruction ?? parts.instruction}\n`;
}
