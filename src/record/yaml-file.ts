import { isNode, LineCounter, parseDocument } from 'yaml';
import type * as z from 'zod';
import { nearestName } from '../rules/names.ts';
import { RecordError } from './layout.ts';

interface YamlFile {
  path: string;
  text: string;
  /** How many lines of the file stand before `text`. */
  linesBefore?: number;
}

/** `humans:` with nothing after it is the same as no `humans` at all. */
function dropEmpty(_key: unknown, value: unknown): unknown {
  return value ?? undefined;
}

function describe(issue: z.core.$ZodIssue, keys: string[]): { path: PropertyKey[]; problem: string } {
  if (issue.code !== 'unrecognized_keys') return { path: issue.path, problem: issue.message };
  const [key = ''] = issue.keys;
  const meant = nearestName(keys, key);
  return { path: [...issue.path, key], problem: `there is no such setting.${meant ? ` Did you mean ${meant}?` : ''}` };
}

/** Reads a file that a person wrote. A mistake is a `RecordError` with the file, the line and the key. */
export function parseYamlFile<Schema extends z.ZodObject>(file: YamlFile, schema: Schema): z.output<Schema> {
  const lineCounter = new LineCounter();
  const mistake = (offset: number | undefined, problem: string): RecordError => {
    const line = offset === undefined ? '' : `, line ${lineCounter.linePos(offset).line + (file.linesBefore ?? 0)}`;
    return new RecordError(`${file.path}${line}: ${problem}`);
  };
  const document = parseDocument(file.text, { lineCounter, prettyErrors: false, logLevel: 'silent' });
  const marker = file.text.search(/^<{7}/m);
  if (marker >= 0) throw mistake(marker, 'it holds conflict markers');
  const star = file.text.search(/(?<=^[^#"'\n]*[:[,-] *)\*/m);
  if (star >= 0) throw mistake(star, 'a pattern that begins with * needs quotes, as in "**/*.md"');
  const [syntax] = document.errors;
  if (syntax) throw mistake(syntax.pos[0], syntax.message);

  const parsed = schema.safeParse(document.toJS({ reviver: dropEmpty }) ?? {}, {
    error: ({ input }) => (input === undefined ? 'this setting is required' : undefined),
  });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const issue =
    issues.find(({ path }) => path[0] === 'format') ?? issues.find(({ code }) => code === 'unrecognized_keys');
  const [first] = issue ? [issue] : issues;
  if (!first) throw mistake(undefined, parsed.error.message);
  const { path, problem } = describe(first, Object.keys(schema.shape));
  const node = document.getIn(path, true);
  throw mistake(
    isNode(node) ? node.range?.[0] : undefined,
    path.length > 0 ? `${path.join('.')}: ${problem}` : problem,
  );
}
