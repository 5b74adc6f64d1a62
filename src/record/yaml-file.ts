import { type Document, isMap, isNode, isScalar, parseDocument, visit } from 'yaml';
import * as z from 'zod';
import { nearestName } from '../rules/names.ts';
import { RecordError } from './layout.ts';

interface YamlFile {
  path: string;
  text: string;
  /** How many lines of the file stand before `text`. */
  linesBefore?: number;
}

interface Mistake {
  offset?: number;
  problem: string;
}

/** The parser's work grows with the square of the number of keys. */
const MAX_CHARS = 32_000;
const MAX_DEPTH = 20;

const STAR = 'a pattern that begins with * needs quotes, as in "**/*.md"';
const INDENT = 'the indentation is wrong, or a quote or bracket is not closed';
const SYNTAX: Record<string, string> = {
  BAD_ALIAS: STAR,
  BAD_INDENT: INDENT,
  BAD_DQ_ESCAPE: 'write / instead of \\, or use single quotes',
  BAD_SCALAR_START: 'this value needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with a colon in it needs quotes',
  DUPLICATE_KEY: 'this setting is given twice',
  MISSING_CHAR: 'a colon, a closing quote or a closing bracket is missing',
  MULTILINE_IMPLICIT_KEY: 'write each setting as "key: value", with a space after the colon',
  MULTIPLE_DOCS: 'remove this --- line',
  RESOURCE_EXHAUSTION: 'it is nested too deeply',
  TAB_AS_INDENT: 'indent with spaces, not tabs',
};

const EXPECTED: Record<string, string> = {
  object: 'give settings as "key: value", with a space after the colon',
  record: 'give settings as "key: value", with a space after the colon',
  number: 'give a number',
  int: 'give a whole number',
  string: 'give a word',
};

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'this setting is required';
  const unit = issue.origin === 'string' ? ' characters' : '';
  switch (issue.code) {
    case 'invalid_type':
      return EXPECTED[issue.expected];
    case 'too_big':
      return `give at most ${issue.maximum}${unit}`;
    case 'too_small':
      if (issue.origin !== 'number') return 'it cannot be empty';
      return `give ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    default:
      return undefined;
  }
}

/** What a merge, or an editor that does not save UTF-8, leaves behind. */
export function damageIn(text: string): Required<Mistake> | undefined {
  if (text.includes('\0')) return { offset: 0, problem: 'it is not saved as UTF-8' };
  const offset = text.search(/^<{7}/m);
  return offset < 0 ? undefined : { offset, problem: 'it holds conflict markers' };
}

export function mistakeIn({ path, text, linesBefore = 0 }: YamlFile, { offset, problem }: Mistake): RecordError {
  const line = offset === undefined ? '' : `, line ${text.slice(0, offset).split('\n').length + linesBefore}`;
  return new RecordError(`${path}${line}: ${problem}`);
}

/** Settings need no aliases, tags or depth, and those are what can make a small file unpack into a huge one. */
function oddityIn(document: Document): Mistake | undefined {
  let found: Mistake | undefined;
  const stop = (node: unknown, problem: string): symbol => {
    found = { offset: isNode(node) ? node.range?.[0] : undefined, problem };
    return visit.BREAK;
  };
  visit(document, {
    Alias: (_key, node) => stop(node, STAR),
    Pair: (_key, { key }) => (isScalar(key) ? undefined : stop(key, 'the name of a setting must be a word')),
    Node(_key, node, ancestors) {
      if (node.tag) return stop(node, 'a value that begins with ! needs quotes');
      return ancestors.length > MAX_DEPTH ? stop(node, 'it is nested too deeply') : undefined;
    },
  });
  return found;
}

/** A Discord id has more digits than a number holds, and `007` is a name. */
function keepDigits(document: Document): void {
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
}

/** `humans:` with nothing after it is the same as no `humans` at all. */
function dropEmpty(_key: unknown, value: unknown): unknown {
  return value ?? undefined;
}

/** The keys that may stand at this place. */
function keysAt(schema: z.ZodObject, path: PropertyKey[]): string[] {
  let place: z.core.JSONSchema._JSONSchema | undefined = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
  });
  for (const key of path) {
    place = typeof place === 'object' ? (place.properties?.[String(key)] ?? place.additionalProperties) : undefined;
  }
  return typeof place === 'object' ? Object.keys(place.properties ?? {}) : [];
}

/** Where the key of this setting stands, or else the nearest one around it. */
function offsetOf(document: Document, path: PropertyKey[]): number | undefined {
  if (path.length === 0) return undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  const pair = isMap(parent) ? parent.items.find(({ key }) => String(key) === path.at(-1)) : undefined;
  const node = pair?.key ?? document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}

function explain({ issues }: z.ZodError, document: Document, schema: z.ZodObject): Mistake {
  // A newer format explains everything else, and a misspelt key explains a missing one.
  const issue =
    issues.find(({ path }) => path[0] === 'format' && document.has('format')) ??
    issues.find(({ code }) => code === 'unrecognized_keys') ??
    issues[0];
  let { path = [], message = 'it cannot be read' } = issue ?? {};
  if (issue?.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const meant = nearestName(keysAt(schema, path), key);
    path = [...path, key];
    message = `there is no such setting.${meant ? ` Did you mean ${meant}?` : ''}`;
  }
  const setting = path
    .filter((key) => typeof key === 'string')
    .join('.')
    .slice(0, 80);
  const offset = path.length > 0 ? offsetOf(document, path) : document.contents?.range?.[0];
  return { offset, problem: setting ? `${setting}: ${message}` : message };
}

function syntaxErrorIn(document: Document): Mistake | undefined {
  const [error] = document.errors;
  return error && { offset: error.pos[0], problem: SYNTAX[error.code] ?? INDENT };
}

/** Text that was copied from a web page or a chat has no-break spaces where YAML needs plain ones. */
function withPlainSpacing(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/(?<=^|[:,-])[ \u00a0]+/gm, (gap) => ' '.repeat(gap.length));
}

/** Reads a file that a person wrote. A mistake is a `RecordError` with the file, the line and the key. */
export function parseYamlFile<Schema extends z.ZodObject>(written: YamlFile, schema: Schema): z.output<Schema> {
  if (written.text.length > MAX_CHARS) {
    throw mistakeIn(written, { problem: `settings may take at most ${MAX_CHARS} characters` });
  }
  const file = { ...written, text: withPlainSpacing(written.text) };
  const damage = damageIn(file.text);
  if (damage) throw mistakeIn(file, damage);
  const fence = file.text.search(/^```/m);
  if (fence >= 0) throw mistakeIn(file, { offset: fence, problem: 'remove the lines with ```' });
  const garbled = file.text.search(/(?<=^[^#\n]{0,200})\uFFFD/m);
  if (garbled >= 0) throw mistakeIn(file, { offset: garbled, problem: 'it is not saved as UTF-8' });

  const document = parseDocument(file.text, { schema: 'core', prettyErrors: false, logLevel: 'error' });
  const mistake = oddityIn(document) ?? syntaxErrorIn(document);
  if (mistake) throw mistakeIn(file, mistake);
  keepDigits(document);
  const parsed = schema.safeParse(document.toJS({ reviver: dropEmpty }) ?? {}, { error: inPlainWords });
  if (!parsed.success) throw mistakeIn(file, explain(parsed.error, document, schema));
  return parsed.data;
}
