import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Attachment, Button, Card } from '../../views/card.ts';
import { ChatError, type MessageRef } from '../port.ts';
import { cardText, oneLine, type Row } from './render.ts';

interface Shown extends MessageRef {
  key?: string;
  text: string;
  buttons: (Button & { number: number })[];
  isPinned: boolean;
}

const REMEMBERED_MESSAGES = 1000;

/** What this terminal has shown lately. A message of an earlier start is gone, like one that was deleted. */
export class Transcript {
  readonly #messages = new Map<string, Shown>();
  #buttonCount = 0;

  add(channel: string, sender: string, card: Card, key?: string): { message: MessageRef; rows: Row[] } {
    const files = (card.files ?? []).map((file) => ({ label: 'file', text: save(file) }));
    const message = { channel, id: randomUUID() };
    const shown: Shown = { ...message, key, text: cardText(card), buttons: this.#number(card, []), isPinned: false };
    this.#messages.set(message.id, shown);
    if (this.#messages.size > REMEMBERED_MESSAGES) {
      const oldest = [...this.#messages.values()].find(({ isPinned }) => !isPinned);
      if (oldest) this.#messages.delete(oldest.id);
    }
    return { message, rows: [{ label: sender, text: shown.text }, ...files, ...buttonRows(shown)] };
  }

  /** The rows to print, which are none for a pinned message and for an edit that changes nothing. */
  edit(message: MessageRef, card: Card): Row[] {
    const shown = this.#get(message);
    const before = JSON.stringify([shown.text, buttonRows(shown)]);
    shown.text = cardText(card);
    shown.buttons = this.#number(card, shown.buttons);
    if (shown.isPinned || before === JSON.stringify([shown.text, buttonRows(shown)])) return [];
    return [{ label: 'turnbot', text: `(edited) ${shown.text}` }, ...buttonRows(shown)];
  }

  pin(message: MessageRef): void {
    this.#get(message).isPinned = true;
  }

  find(channel: string, key: string): MessageRef | undefined {
    const shown = [...this.#messages.values()].find((other) => other.key === key && other.channel === channel);
    return shown && { channel, id: shown.id };
  }

  button(number: number): { channel: string; action: string } | undefined {
    for (const { channel, buttons } of this.#messages.values()) {
      const button = buttons.find((other) => other.number === number);
      if (button) return { channel, action: button.action };
    }
    return undefined;
  }

  #get({ id }: MessageRef): Shown {
    const shown = this.#messages.get(id);
    if (!shown) throw new ChatError({ kind: 'message-gone' }, 'This terminal does not show that message.');
    return shown;
  }

  /** A number never comes to mean another action. */
  #number(card: Card, earlier: Shown['buttons']): Shown['buttons'] {
    return (card.buttons ?? []).map((button) => {
      const same = earlier.find(({ action }) => action === button.action);
      return { ...button, number: same?.number ?? ++this.#buttonCount };
    });
  }
}

function buttonRows({ buttons }: Shown): Row[] {
  return buttons.map(({ number, label }) => ({ label: `/press ${number}`, text: `[${oneLine(label)}]` }));
}

function save({ name, bytes }: Attachment): string {
  const safeName = oneLine(name).replace(/[/\\]|^\.+/g, '_');
  try {
    const path = join(mkdtempSync(join(tmpdir(), 'turnbot-')), safeName || 'file');
    writeFileSync(path, bytes);
    return path;
  } catch (cause) {
    throw new ChatError({ kind: 'refused' }, `Could not save ${safeName} in ${tmpdir()}.`, { cause });
  }
}
