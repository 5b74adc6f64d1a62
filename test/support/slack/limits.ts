import { existsSync, readFileSync } from 'node:fs';
import { Ajv, type ValidateFunction } from 'ajv';
import { type Block, Refusal, type View } from './workspace.ts';

export const SPECS = new URL('../../../../shared/specs/', import.meta.url);

const JSON_ARGUMENTS = new Set(['files', 'view']);
const ajv = new Ajv({ strict: false, coerceTypes: true, validateFormats: false });
const validators = new Map<string, ValidateFunction | undefined>();

/** Checks a call against the published description of its method, where a copy of that is at hand. */
export function checkArguments(method: string, args: Record<string, string>): void {
  if (!validators.has(method)) {
    const file = new URL(`slack-methods/${method}.json`, SPECS);
    const schema = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).args : undefined;
    validators.set(method, schema && ajv.compile({ ...schema, additionalProperties: false }));
  }
  const validate = validators.get(method);
  const decoded = Object.entries(args).map(([key, value]) => [
    key,
    JSON_ARGUMENTS.has(key) ? JSON.parse(value) : value,
  ]);
  if (validate && !validate(Object.fromEntries(decoded))) {
    throw new Refusal('invalid_arguments', JSON.stringify(validate.errors));
  }
}

export function textOf(block: Block): string {
  return (typeof block.text === 'string' ? block.text : block.text?.text) ?? '';
}

function within(what: string, value: { length: number } | undefined, min: number, max: number): void {
  const length = value?.length ?? 0;
  if (length < min || length > max) throw new Refusal('invalid_blocks', `${what}: ${length} is not ${min} to ${max}`);
}

function unique(what: string, ids: (string | undefined)[]): void {
  const given = ids.filter((id) => id !== undefined);
  if (new Set(given).size < given.length) throw new Refusal('invalid_blocks', `${what} is repeated`);
}

const CHECKS: Record<string, (block: Block) => void> = {
  section: (block) => within('section text', textOf(block), 1, 3000),
  header: (block) => within('header text', textOf(block), 1, 150),
  markdown: (block) => within('markdown text', textOf(block), 1, 12_000),
  context: (block) => within('context elements', block.elements, 1, 10),
  actions: (block) => within('actions elements', block.elements, 1, 25),
  rich_text: (block) => within('rich text', block.elements, 1, Infinity),
  rich_text_section: (block) => within('rich text section', block.elements, 1, Infinity),
  text: (block) => within('text', textOf(block), 1, Infinity),
  link: (block) => within('link text', textOf(block), 1, Infinity),
  user: (block) => within('user id', block.user_id, 1, 255),
  input: (block) => within('input label', block.label?.text, 1, 2000),
  plain_text_input: (block) => within('initial value', block.initial_value ?? '-', 1, 3000),
  button(block) {
    within('button label', textOf(block), 1, 75);
    within('button value', block.value, 0, 2000);
  },
  static_select(block) {
    within('options', block.options, 1, 100);
    for (const option of block.options ?? []) {
      within('option label', option.text.text, 1, 75);
      within('option value', option.value, 1, 150);
    }
  },
};

function checkBlock(block: Block): void {
  const check = CHECKS[block.type];
  if (!check) throw new Refusal('invalid_blocks', `unknown type ${block.type}`);
  check(block);
  within('block id', block.block_id, 0, 255);
  within('action id', block.action_id, 0, 255);
  const children = block.element ? [block.element] : (block.elements ?? []);
  const actionIds = children.map((child) => child.action_id);
  unique('an action id', actionIds);
  children.forEach(checkBlock);
}

function checkBlocks(blocks: Block[], max: number): void {
  within('blocks', blocks, 0, max);
  const blockIds = blocks.map((block) => block.block_id);
  unique('a block id', blockIds);
  blocks.forEach(checkBlock);
}

/** Slack cuts a post above 40,000 characters. Here that is refused, so that a test sees the loss. */
export function checkMessage({ text, blocks = [] }: { text: string; blocks?: Block[] }): void {
  if (text.trim() === '' && blocks.length === 0) throw new Refusal('no_text', 'the message is empty');
  if (text.length > 40_000) throw new Refusal('msg_too_long', `${text.length} characters`);
  checkBlocks(blocks, 50);
}

export function checkView(view: View): void {
  within('title', view.title.text, 1, 24);
  within('submit label', view.submit?.text, 1, 24);
  within('callback id', view.callback_id, 0, 255);
  within('private metadata', view.private_metadata, 0, 3000);
  checkBlocks(view.blocks, 100);
}
