import { existsSync, readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { ApiError, type Command, type Component, type MessageBody, type Upload } from './world.ts';

const SPEC = new URL('../../../../shared/specs/discord/openapi.json', import.meta.url);
const NAME = /^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$/u;
let spec: Ajv2020 | undefined;

export function demand(isValid: unknown, problem: string): void {
  if (!isValid) throw new ApiError(400, 50035, `Invalid Form Body: ${problem}`);
}

function demandLength(text: string | undefined, limit: number, what: string): void {
  demand(text && text.length <= limit, `${what} must have 1 to ${limit} characters`);
}

/** Checks a body against Discord's OpenAPI description, where a copy lies beside the project. */
export function checkAgainstSpec(method: string, path: string, body: unknown): void {
  if (body === undefined || !existsSync(SPEC)) return;
  spec ??= new Ajv2020({
    strict: false,
    validateSchema: false,
    validateFormats: false,
    inlineRefs: false,
    code: { optimize: false },
  }).addSchema(JSON.parse(readFileSync(SPEC, 'utf8')), 'discord');
  const route = encodeURIComponent(path.replaceAll('/', '~1'));
  const validate = spec.getSchema(
    `discord#/paths/${route}/${method.toLowerCase()}/requestBody/content/application~1json/schema`,
  );
  demand(validate, `${method} ${path} takes no JSON`);
  // The description wants permission bits as integers, while Discord's manual and discord.js send strings.
  const converted = JSON.parse(JSON.stringify(body).replace(/"(allow|deny)":"(\d+)"/g, '"$1":$2'));
  if (!validate?.(converted)) demand(false, spec.errorsText(validate?.errors?.slice(0, 5)));
}

export function checkMessage(body: MessageBody, files: Upload[]): void {
  const { content = '', embeds = [], components: rows = [] } = body;
  if (content.trim() === '' && embeds.length + rows.length + files.length === 0) {
    throw new ApiError(400, 50006, 'Cannot send an empty message');
  }
  demand(content.length <= 2000, 'content is over 2000 characters');
  demand(embeds.length <= 10, 'more than 10 embeds');
  for (const embed of embeds) demandLength(embed.description, 4096, "an embed's description");
  demand(embeds.map((embed) => embed.description).join('').length <= 6000, 'embeds are over 6000 characters');
  demand(rows.length <= 5, 'more than 5 rows');
  for (const { components = [] } of rows) demand(components.length > 0 && components.length <= 5, '1 to 5 to a row');
  const buttons = rows.flatMap((row) => row.components ?? []);
  for (const button of buttons) demandLength(button.label, 80, 'a label');
  checkCustomIds(buttons);
  demand((body.nonce ?? '').length <= 25, 'nonce is over 25 characters');
  demand(!(body.allowed_mentions?.parse?.includes('users') && body.allowed_mentions.users), 'users allowed twice');
  demand(files.length <= 10, 'more than 10 files');
  if (files.some((file) => file.bytes.length > 10 * 1024 * 1024)) {
    throw new ApiError(413, 40005, 'Request entity too large');
  }
}

export function checkWebhookName(name: string | undefined): void {
  demandLength(name, 80, 'a name');
  demand(!/discord|clyde|^everyone$|^here$/i.test(name ?? ''), `the name ${name} is reserved`);
}

export function checkModal(modal: { custom_id?: string; title?: string; components?: Component[] }): void {
  const { components: labels = [] } = modal;
  demandLength(modal.custom_id, 100, 'custom_id');
  demandLength(modal.title, 45, 'a title');
  demand(labels.length > 0 && labels.length <= 5, 'a modal has 1 to 5 components');
  for (const { label, component } of labels) {
    demandLength(label, 45, 'a label');
    demand((component?.value ?? '').length <= 4000, 'a value is over 4000 characters');
    demand((component?.options ?? []).length <= 25, 'more than 25 options');
  }
  checkCustomIds(labels.flatMap((label) => label.component ?? []));
}

export function checkCommands(commands: Command[]): void {
  demand(commands.length <= 100, 'more than 100 commands');
  for (const command of commands) {
    if (command.type === 3) demandLength(command.name, 32, "a message command's name");
    else demand(checkCommand(command) <= 8000, `${command.name} is over 8000 characters`);
  }
}

/** Returns the characters that count towards the command's limit. */
function checkCommand({ name, description = '', options = [] }: Command): number {
  demand(NAME.test(name), `${name} is no valid name`);
  demandLength(description, 100, `the description of ${name}`);
  demand(options.length <= 25, `${name} has more than 25 options`);
  demand(new Set(options.map((option) => option.name)).size === options.length, `${name} has an option twice`);
  demand(
    options.every((option, index) => !option.required || index === 0 || options[index - 1]?.required),
    `${name} has a required option after an optional one`,
  );
  return options.reduce((sum, option) => sum + checkCommand(option), name.length + description.length);
}

function checkCustomIds(components: Component[]): void {
  const ids = components.map((component) => component.custom_id);
  for (const id of ids) demandLength(id, 100, 'custom_id');
  demand(new Set(ids).size === ids.length, 'a custom_id is used twice');
}
