import type { Channels } from './channels.ts';

export type TypedLine =
  | { kind: 'blank' }
  | { kind: 'hint'; text: string }
  | { kind: 'press'; number: number }
  | { kind: 'command' | 'message'; channel: string; text: string };

const USAGE = 'Type /turn help for the commands, #channel and your text to write there, or /press and a number.';

export function readTypedLine(line: string, channels: Channels): TypedLine {
  const [, name, text = ''] = /^(?:#(\S*?)[:,]?(?:\s+|$))?(.*)$/s.exec(line.trim()) ?? [];
  if (name === undefined && text === '') return { kind: 'blank' };
  const [, button] = /^\/press\s+(\d+)$/i.exec(text) ?? [];
  if (button) return { kind: 'press', number: Number(button) };

  const channel = name === undefined ? channels.home : channels.find(name);
  if (channel === undefined) {
    const known = channels.ids.map((id) => `#${id}`).join(' ');
    return { kind: 'hint', text: `There is no channel #${name ?? 'team'}. Write to one of ${known}` };
  }
  if (text === '') return { kind: 'hint', text: `Put your text on the same line: #${name} some text` };

  // A path such as /etc/hosts is text, but a mistyped command must not wake an agent.
  const [, word, rest = ''] = /^\/(\p{L}+\d*)(?:\s+(.*))?$/su.exec(text) ?? [];
  if (word === undefined) return { kind: 'message', channel, text };
  if (word.toLowerCase() === 'turn') return { kind: 'command', channel, text: rest };
  return { kind: 'hint', text: USAGE };
}
