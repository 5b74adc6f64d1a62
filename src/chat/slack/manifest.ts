import type { AppsManifestCreateArguments } from '@slack/web-api';
import type { VerbSpec } from '../port.ts';

export const BOT_SCOPES = [
  'channels:history',
  'channels:join',
  'channels:manage',
  'channels:read',
  'chat:write',
  'chat:write.customize',
  'commands',
  'files:read',
  'files:write',
  'groups:history',
  'groups:read',
  'groups:write',
  'pins:write',
  'reactions:write',
  'users:read',
] as const;

interface AppOptions {
  slash: string;
  verbs: VerbSpec[];
}

export function shortcutId(label: string): string {
  return label.toLowerCase().replace(/\W+/g, '_');
}

export function slackManifest({ slash, verbs }: AppOptions): AppsManifestCreateArguments['manifest'] {
  const shortcuts = verbs.flatMap(({ shortcut, description }) => {
    if (shortcut === undefined) return [];
    const callback_id = shortcutId(shortcut);
    return [{ type: 'message' as const, name: shortcut, callback_id, description: description.slice(0, 150) }];
  });
  return {
    display_information: { name: 'turnbot', description: 'Keeps a team of AI agents working in turns' },
    features: {
      bot_user: { display_name: 'turnbot', always_online: false },
      slash_commands: [
        {
          command: slash,
          description: 'Steer your team of agents',
          usage_hint: 'assign <agent> <text> | status | wake | help',
          should_escape: true,
        },
      ],
      // Slack rejects an empty list.
      ...(shortcuts.length > 0 && { shortcuts }),
    },
    oauth_config: { scopes: { bot: [...BOT_SCOPES] } },
    settings: {
      socket_mode_enabled: true,
      interactivity: { is_enabled: true },
      event_subscriptions: { bot_events: ['message.channels', 'message.groups'] },
      token_rotation_enabled: false,
    },
  };
}

/** Opens Slack's "create an app" page with the manifest filled in. */
export function slackCreateAppLink(options: AppOptions): string {
  const manifest = encodeURIComponent(JSON.stringify(slackManifest(options)));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${manifest}`;
}
