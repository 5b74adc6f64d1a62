import { PermissionFlagsBits } from 'discord.js';
import { need, visibleChannel } from './guild-routes.ts';
import type { Call, Route } from './http.ts';
import { checkMessage, checkWebhookName, demand } from './limits.ts';
import { notifiedBy } from './seen.ts';
import { ApiError, BOT, type MessageBody, type Stored, type WireMessage, type World } from './world.ts';

const NONCE_LIFE_MS = 120_000;
const PIN_NOTICE = 6;

export function messageRoutes(
  world: World,
  onPost: (stored: Stored) => void,
  followUp: (call: Call<MessageBody>) => unknown,
): Route[] {
  const nonces = new Map<string, WireMessage>();
  const visible = (channel: string, id: string): Stored => world.message(visibleChannel(world, channel).id, id);

  function publish(stored: Stored, body: MessageBody): WireMessage {
    stored.isPost = true;
    stored.notified = notifiedBy(body, stored.wire.webhook_id !== undefined);
    world.publish(stored);
    onPost(stored);
    return stored.wire;
  }

  function create({ ids: [channel], body, files }: Call<MessageBody>): WireMessage {
    visibleChannel(world, channel);
    need(world, PermissionFlagsBits.SendMessages);
    checkMessage(body, files);
    const earlier = body.enforce_nonce ? nonces.get(body.nonce ?? '') : undefined;
    if (earlier && Date.now() - Date.parse(earlier.timestamp) < NONCE_LIFE_MS) return earlier;
    const wire = publish(world.draft(channel, BOT, body, files), body);
    if (body.nonce) nonces.set(body.nonce, wire);
    return wire;
  }

  function execute(call: Call<MessageBody>): unknown {
    const { ids, body, files, query } = call;
    if (ids[0] === BOT.id) return followUp(call);
    const webhook = world.webhooks.get(ids[0]);
    if (!webhook) throw new ApiError(404, 10015, 'Unknown Webhook');
    if (webhook.token !== ids[1]) throw new ApiError(401, 50027, 'Invalid Webhook Token');
    const username = body.username ?? webhook.name;
    checkWebhookName(username);
    if (query.get('with_components') !== 'true') body.components = [];
    checkMessage(body, files);
    const stored = world.draft(
      webhook.channel_id,
      { id: webhook.id, username, global_name: null, bot: true },
      body,
      files,
    );
    stored.wire.webhook_id = webhook.id;
    const wire = publish(stored, body);
    return query.get('wait') === 'true' ? wire : undefined;
  }

  function list({ ids: [channel], query }: Call<never>): WireMessage[] {
    const timeline = world.timelines.get(visibleChannel(world, channel).id) ?? [];
    const limit = Number(query.get('limit') ?? 50);
    demand(limit >= 1 && limit <= 100, 'limit is 1 to 100');
    const [after, before] = [query.get('after'), query.get('before')];
    demand(/^\d*$/.test(`${after ?? ''}${before ?? ''}`), 'after and before are snowflakes');
    if (!(world.settings.permissions & PermissionFlagsBits.ReadMessageHistory)) return [];
    const page = after
      ? timeline.filter(({ wire }) => BigInt(wire.id) > BigInt(after)).slice(0, limit)
      : timeline.filter(({ wire }) => !before || BigInt(wire.id) < BigInt(before)).slice(-limit);
    return page.map(({ wire }) => wire).reverse();
  }

  function edit({ ids: [channel, id], body, files }: Call<MessageBody>): WireMessage {
    const stored = visible(channel, id);
    if (stored.wire.author.id !== BOT.id) throw new ApiError(403, 50005, 'Cannot edit a message by another user');
    checkMessage({ ...stored.wire, ...body }, files);
    world.fill(stored, body, files);
    world.markEdited(stored);
    return stored.wire;
  }

  function pin({ ids: [channel, id] }: Call<never>): void {
    const stored = visible(channel, id);
    need(world, PermissionFlagsBits.PinMessages);
    if (stored.wire.pinned) return;
    stored.wire.pinned = true;
    const notice = world.draft(channel, BOT, {});
    notice.wire.type = PIN_NOTICE;
    world.announce('MESSAGE_UPDATE', stored);
    world.publish(notice);
  }

  function react({ ids: [channel, id, emoji] }: Call<never>): void {
    const { reactions } = visible(channel, id);
    need(world, PermissionFlagsBits.AddReactions);
    if (!/^\p{Extended_Pictographic}/u.test(emoji)) throw new ApiError(400, 10014, 'Unknown Emoji');
    if (!reactions.includes(emoji)) reactions.push(emoji);
  }

  function webhooksOf(channel: string) {
    visibleChannel(world, channel);
    need(world, PermissionFlagsBits.ManageWebhooks);
    return [...world.webhooks.values()].filter((webhook) => webhook.channel_id === channel);
  }

  function createWebhook({ ids: [channel], body }: Call<{ name: string }>) {
    if (webhooksOf(channel).length >= 15) throw new ApiError(400, 30007, 'Maximum number of webhooks reached (15)');
    checkWebhookName(body.name);
    const id = world.newId();
    world.webhooks.set(id, { id, token: `webhook-token-${id}`, name: body.name, channel_id: channel });
    return world.webhooks.get(id);
  }

  return [
    { name: 'POST /channels/{channel_id}/messages', handle: create, mayFail: () => true },
    { name: 'GET /channels/{channel_id}/messages', handle: list },
    { name: 'GET /channels/{channel_id}/messages/{message_id}', handle: ({ ids }) => visible(ids[0], ids[1]).wire },
    { name: 'PATCH /channels/{channel_id}/messages/{message_id}', handle: edit },
    { name: 'PUT /channels/{channel_id}/messages/pins/{message_id}', handle: pin },
    { name: 'PUT /channels/{channel_id}/messages/{message_id}/reactions/{emoji_name}/@me', handle: react },
    { name: 'GET /channels/{channel_id}/webhooks', handle: ({ ids: [channel] }) => webhooksOf(channel) },
    { name: 'POST /channels/{channel_id}/webhooks', handle: createWebhook },
    {
      name: 'POST /webhooks/{webhook_id}/{webhook_token}',
      handle: execute,
      isOpen: true,
      mayFail: ({ ids: [id] }) => id !== BOT.id,
    },
  ];
}
