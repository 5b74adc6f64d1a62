import type { Answer, SeenForm, SeenPost } from '../chat-driver.ts';
import type { Call, Route } from './http.ts';
import { checkMessage, checkModal, demand } from './limits.ts';
import { buttonsAsSeen, notifiedBy, toSeen } from './seen.ts';
import { ApiError, BOT, type Component, GUILD, type MessageBody, OWNER, type Stored, type World } from './world.ts';

interface CallbackData extends MessageBody {
  custom_id?: string;
  title?: string;
  choices?: { value: string }[];
}

interface Pending {
  channel: string;
  sentAt: number;
  ackMs?: number;
  settle(outcome: Outcome): void;
}

type Outcome = Answer & { choices?: string[] };

/** Discord allows three seconds, which a busy machine can miss. `ackMs` tells how long it took. */
const ACK_DEADLINE_MS = 30_000;
const EPHEMERAL = 64;
const NOTHING = {
  id: '',
  sender: BOT.username,
  text: '',
  notified: [],
  buttons: [],
  files: [],
  isPinned: false,
  edits: 0,
};

/** Sends interactions, and takes the bot's responses to them. */
export function createInteractions(world: World) {
  const pending = new Map<string, Pending>();
  const privateMessages = new Map<string, Stored>();
  const modals = new WeakMap<SeenForm, { channel: string; data: CallbackData }>();
  const followUps: SeenPost[] = [];

  function send(type: number, channel: string, fields: object, user = OWNER.id): Promise<Outcome> {
    const id = world.newId();
    const token = `interaction-token-${id}`;
    return new Promise((settle, reject) => {
      const interaction: Pending = { channel, sentAt: performance.now(), settle };
      pending.set(token, interaction);
      const expire = (): void => {
        if (interaction.ackMs !== undefined) return;
        pending.delete(token);
        reject(new Error('The application did not respond'));
      };
      setTimeout(() => setImmediate(expire), ACK_DEADLINE_MS).unref();
      world.dispatch('INTERACTION_CREATE', {
        ...{ id, token, type, version: 1, application_id: BOT.id, guild_id: GUILD, locale: 'en-US' },
        ...{ channel_id: channel, channel: world.channel(channel), entitlements: [], app_permissions: '0' },
        authorizing_integration_owners: { 0: GUILD },
        member: { user: world.user(user), roles: [], permissions: '0' },
        ...fields,
      });
    });
  }

  function callback({ ids: [, token], body, receivedAt }: Call<{ type: number; data: CallbackData }>): void {
    const interaction = pending.get(token);
    if (!interaction) throw new ApiError(404, 10062, 'Unknown interaction');
    if (interaction.ackMs !== undefined) throw new ApiError(400, 40060, 'Interaction has already been acknowledged.');
    const { type, data } = body;
    const ackMs = receivedAt - interaction.sentAt;
    if (type === 9) {
      checkModal(data);
      const form = toForm(data);
      modals.set(form, { channel: interaction.channel, data });
      interaction.settle({ ...NOTHING, ackMs, form });
    } else if (type === 8) {
      demand(data.choices && data.choices.length <= 25, 'at most 25 choices');
      interaction.settle({ ...NOTHING, ackMs, choices: data.choices?.map((choice) => choice.value) });
    } else {
      demand(type === 5 && data.flags === EPHEMERAL, 'this server takes only deferred, private answers');
    }
    interaction.ackMs = ackMs;
  }

  function acknowledged(token: string): Pending & { ackMs: number } {
    const interaction = pending.get(token);
    if (interaction?.ackMs === undefined) throw new ApiError(404, 10015, 'Unknown Webhook');
    return { ...interaction, ackMs: interaction.ackMs };
  }

  function showPrivately({ ids: [, token], body, files }: Call<MessageBody>): Stored {
    checkMessage(body, files);
    const stored = world.draft(acknowledged(token).channel, BOT, { ...body, flags: EPHEMERAL }, files);
    stored.notified = notifiedBy(body, true);
    privateMessages.set(stored.wire.id, stored);
    return stored;
  }

  function editOriginal(call: Call<MessageBody>): unknown {
    const { settle, ackMs } = acknowledged(call.ids[1]);
    const stored = showPrivately(call);
    settle({ ...toSeen(stored, world), ackMs });
    return stored.wire;
  }

  function deleteOriginal({ ids: [, token] }: Call<never>): void {
    const { settle, ackMs } = acknowledged(token);
    settle({ ...NOTHING, ackMs });
  }

  function followUp(call: Call<MessageBody>): unknown {
    demand(call.body.flags === EPHEMERAL, 'this server takes only private follow-ups');
    const stored = showPrivately(call);
    followUps.push(toSeen(stored, world));
    return stored.wire;
  }

  async function press(channel: string, post: SeenPost, label: string, { user }: { user?: string } = {}) {
    const { wire } = privateMessages.get(post.id) ?? world.message(channel, post.id);
    const button = buttonsAsSeen.get(post.buttons)?.find((button) => button.label === label);
    if (!button) throw new Error(`The post has no button "${label}"`);
    return send(3, channel, { message: wire, data: { component_type: 2, custom_id: button.custom_id } }, user);
  }

  async function submit(form: SeenForm, answers: Record<string, string>, { user }: { user?: string } = {}) {
    const modal = modals.get(form);
    if (!modal) throw new Error('The bot did not open this form');
    const components = inputsOf(modal.data).map(({ input }) => {
      const value = answers[input.custom_id ?? ''] ?? initialValue(input) ?? '';
      const answer = input.options ? { values: [value].filter(Boolean) } : { value };
      return { type: 18, component: { type: input.type, custom_id: input.custom_id, ...answer } };
    });
    return send(5, modal.channel, { data: { custom_id: modal.data.custom_id, components } }, user);
  }

  const original = '/webhooks/{webhook_id}/{webhook_token}/messages/@original';
  const routes: Route[] = [
    { name: 'POST /interactions/{interaction_id}/{interaction_token}/callback', handle: callback, isOpen: true },
    { name: `PATCH ${original}`, handle: editOriginal, isOpen: true },
    { name: `DELETE ${original}`, handle: deleteOriginal, isOpen: true },
  ];
  const unacknowledged = (): number => [...pending.values()].filter(({ ackMs }) => ackMs === undefined).length;
  return { send, unacknowledged, press, submit, followUp, followUps, routes };
}

function inputsOf(modal: CallbackData): { label: string; input: Component }[] {
  return (modal.components ?? []).flatMap(({ label = '', component }) =>
    component ? { label, input: component } : [],
  );
}

function initialValue(input: Component): string | undefined {
  return input.value ?? input.options?.find((option) => option.default)?.value;
}

function toForm(modal: CallbackData): SeenForm {
  const fields = inputsOf(modal).map(({ label, input }) => ({
    name: input.custom_id ?? '',
    label,
    value: initialValue(input),
  }));
  return { title: modal.title ?? '', fields };
}
