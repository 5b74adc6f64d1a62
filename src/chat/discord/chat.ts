import { type Client, Routes } from 'discord.js';
import PQueue from 'p-queue';
import { type Chat, ChatError, type Listener, type Log, type VerbSpec } from '../port.ts';
import { type Credentials, createApi, createInteractionApi, Refusal } from './api.ts';
import { createChannels } from './channels.ts';
import { describeCommands } from './commands.ts';
import { Gateway } from './gateway.ts';
import { chooseGuild, type Identity } from './guild.ts';
import { createHistory } from './history.ts';
import { answerInteraction } from './interactions.ts';
import { interactionSchema } from './invocation.ts';
import { createLogins } from './logins.ts';
import { createMessageReader } from './messages.ts';
import { editedAt, messageSchema } from './payloads.ts';
import { inviteLink } from './permissions.ts';
import { createPosts } from './posts.ts';
import { MAX_CHARS } from './render.ts';
import { refuse } from './session.ts';
import type { Directory } from './words.ts';

interface DiscordOptions extends Credentials {
  guildId?: string;
  verbs: VerbSpec[];
  stateDir: string;
  log: Log;
}

export function createDiscordChat(options: DiscordOptions): Chat {
  const { verbs, log } = options;
  const api = createApi(options);
  const interactionApi = createInteractionApi(options);
  // Reading a reply can take a request, and a later message must not overtake it.
  const arrivals = new PQueue({ concurrency: 1 });
  let known: { identity: Identity; client: Client } | undefined;
  let gateway: Gateway | undefined;

  const directory: Directory = {
    channel(id) {
      const channel = known?.client.channels.cache.get(id);
      if (!channel || channel.isDMBased()) return undefined;
      return { id, type: channel.type, name: channel.name, parent_id: channel.parentId };
    },
    roleName: (id) => known?.client.guilds.cache.get(known.identity.guildId)?.roles.cache.get(id)?.name,
  };
  const readMessage = createMessageReader(api, directory);

  function identity(): Identity {
    if (!known) throw new ChatError({ kind: 'uncertain' }, 'Discord is not connected yet');
    return known.identity;
  }

  function isElsewhere(guildId: string | undefined): boolean {
    return guildId !== undefined && guildId !== identity().guildId;
  }

  async function ready(client: Client): Promise<void> {
    if (!client.isReady()) throw new ChatError({ kind: 'uncertain' }, 'The connection to Discord was closed');
    const applicationId = client.application.id;
    const guild = chooseGuild(
      [...client.guilds.cache.values()],
      options.guildId ?? known?.identity.guildId,
      applicationId,
    );
    if ('problem' in guild) throw refuse(guild);
    try {
      await api.put(Routes.applicationGuildCommands(applicationId, guild.id), { body: describeCommands(verbs) });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 403) throw error;
      throw refuse({ problem: 'The bot may not add /turn.', fix: `Invite it again: ${inviteLink(applicationId)}` });
    }
    known = { client, identity: { applicationId, botId: client.user.id, guildId: guild.id } };
  }

  async function hear(data: unknown, isEdit: boolean, listener: Listener): Promise<void> {
    const raw = messageSchema.parse(data);
    // Discord also sends an update when a link's preview arrives or a thread starts.
    const edit = isEdit ? editedAt(raw) : undefined;
    if (isElsewhere(raw.guild_id) || (isEdit && !edit)) return;
    const message = await readMessage(raw);
    if (message) listener.message(edit ? { ...message, edit: String(edit) } : message);
  }

  async function answer(data: unknown, listener: Listener): Promise<void> {
    const interaction = interactionSchema.parse(data);
    if (isElsewhere(interaction.guild_id)) return;
    const { applicationId } = identity();
    await answerInteraction(interaction, { api: interactionApi, applicationId, verbs, directory, listener, log });
  }

  async function connect(listener: Listener): Promise<void> {
    await close();
    const events = {
      ready,
      connection: (isUp: boolean): void => listener.connection(isUp),
      message(data: unknown, isEdit: boolean): void {
        const missed = (error: unknown): void => {
          log('Could not read a Discord message. Looking for it in history.', error);
          listener.connection(false);
          listener.connection(true);
        };
        void arrivals.add(() => hear(data, isEdit, listener).catch(missed));
      },
      interaction(data: unknown): void {
        answer(data, listener).catch((error: unknown) => log('Could not answer a command in Discord.', error));
      },
    };
    gateway = new Gateway(options, createLogins(options.stateDir, log), events, log);
    await gateway.open();
  }

  async function close(): Promise<void> {
    arrivals.clear();
    await gateway?.close();
    await arrivals.onIdle();
  }

  return {
    platform: 'discord',
    maxChars: MAX_CHARS,
    connect,
    close,
    ...createChannels(api, identity, log),
    ...createPosts(api, log),
    history: createHistory(api, identity, readMessage),
  };
}
