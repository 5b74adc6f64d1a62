import { PermissionFlagsBits, PermissionsBitField } from 'discord.js';

const NEEDED = {
  'View Channels': PermissionFlagsBits.ViewChannel,
  'Send Messages': PermissionFlagsBits.SendMessages,
  'Send Messages in Threads': PermissionFlagsBits.SendMessagesInThreads,
  'Read Message History': PermissionFlagsBits.ReadMessageHistory,
  'Embed Links': PermissionFlagsBits.EmbedLinks,
  'Attach Files': PermissionFlagsBits.AttachFiles,
  'Add Reactions': PermissionFlagsBits.AddReactions,
  'Manage Channels': PermissionFlagsBits.ManageChannels,
  'Manage Webhooks': PermissionFlagsBits.ManageWebhooks,
  'Pin Messages': PermissionFlagsBits.PinMessages,
};

/** What the bot and the owners are allowed in a private channel. A bot can grant only what it has itself. */
export const MEMBER_PERMISSIONS = PermissionsBitField.resolve([
  PermissionFlagsBits.ViewChannel,
  PermissionFlagsBits.SendMessages,
  PermissionFlagsBits.SendMessagesInThreads,
  PermissionFlagsBits.ReadMessageHistory,
  PermissionFlagsBits.AttachFiles,
]);

/** The names, as Discord's settings show them, of what the bot needs and these bits lack. */
export function missingPermissions(granted: bigint): string[] {
  return Object.entries(NEEDED)
    .filter(([, bit]) => (granted & bit) === 0n)
    .map(([name]) => name);
}

export function inviteLink(applicationId: string): string {
  // Manage Roles lets a later owner into channels that exist. The bot works without it.
  const permissions = PermissionsBitField.resolve([...Object.values(NEEDED), PermissionFlagsBits.ManageRoles]);
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot&permissions=${permissions}`;
}
