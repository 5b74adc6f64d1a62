import { restoreEmoji } from './emoji.ts';

type NameOf = (userId: string) => string;

const CODE = /(```[\s\S]+?```|`[^`\n]+`)/;
const REFERENCE = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const BOLD = /(?<![\p{L}\p{N}*\\])\*([^\s*](?:[^*\n]*[^\s*])?)\*(?![\p{L}\p{N}*])/gu;
const STRUCK = /(?<![\p{L}\p{N}~/])~([^\s~](?:[^~\n]*[^\s~])?)~(?![\p{L}\p{N}~])/gu;

/** `&amp;` goes last, or a typed `&lt;` would become `<`. */
function decodeEntities(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

export function mentionedUsers(text: string): string[] {
  return [...text.matchAll(/<@(\w+)>/g)].flatMap((match) => match[1] ?? []);
}

function resolveReferences(text: string, nameOf: NameOf): string {
  return text.replace(REFERENCE, (_whole, target: string, label?: string) => {
    const id = target.slice(1);
    if (target.startsWith('@')) return `@${label || nameOf(id)}`;
    if (target.startsWith('#')) return `#${label || id}`;
    if (target.startsWith('!')) return label || `@${id}`;
    if (!label) return target.replace(/^mailto:/, '');
    // Slack links whatever looks like an address, the file name notes.md included. The label is then what was typed.
    const isAutomatic = target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, '') === label;
    return isAutomatic ? label : `[${label}](${target})`;
  });
}

/** For a command's arguments, which have no formatting. */
export function asTyped(text: string, nameOf: NameOf): string {
  return decodeEntities(resolveReferences(text, nameOf));
}

function convertProse(text: string): string {
  return restoreEmoji(text)
    .replace(BOLD, '**$1**')
    .replace(STRUCK, '~~$1~~')
    .replace(/^([ \t]*)[•◦▪]\uFE0E? /gm, '$1- ');
}

/** Slack lets a fence share a line with other text; Markdown does not. */
function convertFence(fence: string, before: string, after: string): string {
  const code = fence.slice(3, -3).replace(/^\n|\n$/g, '');
  const lead = before === '' || before.endsWith('\n') ? '' : '\n';
  const tail = after === '' || after.startsWith('\n') ? '' : '\n';
  return `${lead}\`\`\`\n${code}\n\`\`\`${tail}`;
}

export function toMarkdown(text: string, nameOf: NameOf): string {
  // Addresses are set aside, so that their signs are not taken for formatting.
  const references: string[] = [];
  const masked = text.replace(REFERENCE, (reference) => `<${references.push(reference) - 1}>`);
  const parts = masked.split(CODE).map((part, index, all) => {
    if (index % 2 === 0) return convertProse(part);
    return part.startsWith('```') ? convertFence(part, all[index - 1] ?? '', all[index + 1] ?? '') : part;
  });
  const unmasked = parts.join('').replace(/<(\d+)>/g, (whole, index: string) => references[Number(index)] ?? whole);
  return asTyped(unmasked, nameOf);
}
