import { shortcutId } from '../../../src/chat/slack/manifest.ts';
import type { Answer, ChatDriver, SeenForm } from '../chat-driver.ts';
import { checkMessage, checkView, textOf } from './limits.ts';
import { buttonsAsSeen, notifiedBy, see, typed } from './screen.ts';
import type { Sockets } from './sockets.ts';
import {
  type Block,
  OWNER,
  Refusal,
  type Stored,
  TEAM,
  USERS,
  type View,
  type Wire,
  type Workspace,
} from './workspace.ts';

const ANSWER_TIMEOUT_MS = 30_000;

interface Pending {
  channel: string;
  user: string;
  /** For a form's submission, the trigger that opened the form. */
  openedBy?: string;
  fileIds: string[];
  show(message: Stored, form?: SeenForm): void;
}

/**
 * Commands, presses, forms and shortcuts: sends each, and waits for its acknowledgement and its private answer.
 * Slack's three seconds are not enforced, since a busy machine can miss them. `ackMs` tells how long it took.
 */
export class Interactions {
  /** Every private message, by its id. */
  readonly shown = new Map<string, Stored & { channel: string }>();
  private readonly workspace: Workspace;
  private readonly sockets: Sockets;
  private readonly pending = new Map<string, Pending>();
  private readonly responseUrls = new Map<string, { channel: string; uses: number }>();
  private readonly forms = new WeakMap<SeenForm, { view: View; channel: string; trigger: string }>();

  constructor(workspace: Workspace, sockets: Sockets) {
    this.workspace = workspace;
    this.sockets = sockets;
  }

  readonly command: ChatDriver['command'] = (channel, line, { user = OWNER } = {}) => {
    const [, command = '/turn', text = ''] = /^(?:(\/\S+) ?)?([\s\S]*)$/.exec(line) ?? [];
    const user_name = USERS.find(({ id }) => id === user)?.name;
    const payload = { command, text: typed(text), team_id: TEAM, channel_id: channel, user_id: user, user_name };
    return this.send(channel, user, payload);
  };

  readonly press: ChatDriver['press'] = async (channel, post, label, { user = OWNER } = {}) => {
    const button = buttonsAsSeen.get(post.buttons)?.find((element) => textOf(element) === label);
    if (!button) throw new Error(`The post has no button "${label}"`);
    const actions = [{ ...button, block_id: 'auto', action_ts: this.workspace.now() }];
    return this.send(channel, user, { type: 'block_actions', channel: { id: channel }, actions });
  };

  readonly shortcut: ChatDriver['shortcut'] = async (channel, messageId, label, { user = OWNER } = {}) => {
    const message = this.workspace.message(channel, messageId).wire;
    const payload = { type: 'message_action', callback_id: shortcutId(label), channel: { id: channel }, message };
    return this.send(channel, user, payload);
  };

  /** An answer's key is a field's name. A field without one keeps what it was opened with. */
  readonly submit: ChatDriver['submit'] = async (form, answers, { user = OWNER } = {}) => {
    const opened = this.forms.get(form);
    if (!opened) throw new Error('This form was never opened');
    const values = Object.fromEntries(opened.view.blocks.map((block) => [block.block_id, fill(block, answers)]));
    const view = { ...opened.view, id: this.workspace.id('V'), state: { values } };
    return this.send(opened.channel, user, { type: 'view_submission', view }, opened.trigger);
  };

  respond(trigger: string, message: Pick<Wire, 'text' | 'blocks'> & { response_type?: string }): void {
    const url = this.responseUrls.get(trigger);
    if (!url || ++url.uses > 5) throw new Refusal('used_url', 'a response address takes five answers');
    if (message.response_type === 'in_channel') throw new Refusal('not_private', 'answers must be ephemeral');
    // A form's answer comes to the address of whatever opened the form.
    const submitted = [...this.pending.values()].find((pending) => pending.openedBy === trigger);
    this.show(url.channel, message, this.pending.get(trigger) ?? submitted);
  }

  postEphemeral(channel: string, user: string, message: Pick<Wire, 'text' | 'blocks'>): void {
    const waiting = [...this.pending.values()].filter((p) => p.channel === channel && p.user === user);
    this.show(channel, message, waiting.find((pending) => pending.openedBy) ?? waiting[0]);
  }

  shareFiles(channel: string, ids: string[]): void {
    [...this.pending.values()].find((pending) => pending.channel === channel)?.fileIds.push(...ids);
  }

  openView(trigger: string, view: View): void {
    checkView(view);
    const pending = this.pending.get(trigger);
    if (!pending) throw new Refusal('expired_trigger_id');
    const fields = view.blocks.map(({ block_id = '', label, element }) => {
      return {
        name: block_id,
        label: label?.text ?? '',
        value: element?.initial_value ?? element?.initial_option?.value,
      };
    });
    const form = { title: view.title.text, fields };
    this.forms.set(form, { view, channel: pending.channel, trigger });
    pending.show({ wire: { ts: this.workspace.now(), text: '' } }, form);
  }

  private show(channel: string, { text, blocks }: Pick<Wire, 'text' | 'blocks'>, pending?: Pending): void {
    checkMessage({ text, blocks });
    const wire = { ts: this.workspace.now(), text, blocks };
    const stored = { channel, wire, post: { notified: notifiedBy(wire), edits: 0, fileIds: pending?.fileIds ?? [] } };
    this.shown.set(wire.ts, stored);
    pending?.show(stored);
  }

  private send(
    channel: string,
    user: string,
    fields: { type?: string; [field: string]: unknown },
    openedBy?: string,
  ): Promise<Answer> {
    const trigger_id = this.workspace.id('trigger');
    const username = USERS.find(({ id }) => id === user)?.name;
    const payload = {
      ...fields,
      trigger_id,
      ...(fields.type && { user: { id: user, username, team_id: TEAM }, team: { id: TEAM } }),
      ...(!openedBy && { response_url: `${this.workspace.origin}/respond/${trigger_id}` }),
    };
    const sentAt = performance.now();
    this.responseUrls.set(trigger_id, { channel, uses: 0 });
    return new Promise((resolve, reject) => {
      const acknowledged = new Promise<number>((resolveAck) => {
        const type = fields.type ? 'interactive' : 'slash_commands';
        const isSent = this.sockets.send({ type, payload }, () => resolveAck(performance.now() - sentAt));
        if (!isSent) reject(new Error('The app is not connected'));
      });
      const timer = setTimeout(() => {
        this.pending.delete(trigger_id);
        reject(new Error('The app did not both acknowledge and answer'));
      }, ANSWER_TIMEOUT_MS).unref();
      const show = async (message: Stored, form?: SeenForm): Promise<void> => {
        this.pending.delete(trigger_id);
        const ackMs = await acknowledged;
        clearTimeout(timer);
        resolve({ ...see(this.workspace, message), form, ackMs });
      };
      this.pending.set(trigger_id, { channel, user, openedBy, fileIds: [], show });
    });
  }
}

function fill({ block_id = '', element, optional }: Block, answers: Record<string, string>): object {
  const name = element?.action_id ?? '';
  // Answering a field that is spread over several inputs clears the later ones.
  const given = answers[block_id] ?? (name in answers ? '' : undefined);
  const value = given ?? element?.initial_value ?? element?.initial_option?.value;
  if (!value && !optional) throw new Error(`Slack does not submit a form without "${name}"`);
  if (!element?.options) return { [name]: { type: element?.type, value: value || null } };
  const selected_option = element.options.find((option) => option.value === value) ?? null;
  if (value && !selected_option) throw new Error(`"${value}" is not a choice of "${name}"`);
  return { [name]: { type: element.type, selected_option } };
}
