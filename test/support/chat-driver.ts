/** What a person can do and see in a chat. The loopback Slack and Discord and the terminal each provide one. */
export interface ChatDriver {
  platform: 'slack' | 'discord' | 'terminal';
  /** The variables that point a bot at this chat, TURNBOT_OWNERS included. */
  env: Record<string, string>;
  owner: string;
  stranger: string;
  /** The id of a channel that the bot made for this team and agent, by its name. Undefined until it exists. */
  channel(team: string, agent?: string): string | undefined;
  /** Everything that the bot posted there, oldest first, as it stands after edits. */
  posts(channel: string): SeenPost[];
  /** Each of these acts as the owner unless `user` is given, and resolves with the bot's private answer. */
  command(channel: string, line: string, options?: { user?: string }): Promise<Answer>;
  press(channel: string, post: SeenPost, label: string, options?: { user?: string }): Promise<Answer>;
  submit(form: SeenForm, answers: Record<string, string>, options?: { user?: string }): Promise<Answer>;
  shortcut(channel: string, messageId: string, label: string, options?: { user?: string }): Promise<Answer>;
  /** Writes a message and returns its id. It stays in history even when no bot is connected. */
  say(
    channel: string,
    text: string,
    options?: { user?: string; thread?: string; files?: { name: string; bytes: Uint8Array }[] },
  ): string;
  editMessage(channel: string, messageId: string, text: string): void;
  /** The bot's reactions to a message, as 'recorded' and 'read'. */
  reactions(channel: string, messageId: string): string[];
  close(): Promise<void>;
}

export interface SeenPost {
  id: string;
  /** The name that it appears under: an agent's, or `turnbot`. */
  sender: string;
  /** The text that a person reads, markup and escapes resolved. */
  text: string;
  /** Everyone whom the platform would notify: user ids, `everyone` or `here`. */
  notified: string[];
  buttons: string[];
  files: { name: string; bytes: Uint8Array }[];
  isPinned: boolean;
  edits: number;
}

export interface SeenForm {
  title: string;
  fields: { name: string; label: string; value?: string }[];
}

/** The answer's first message, which can be pressed like a post; or the form that opened. */
export interface Answer extends SeenPost {
  form?: SeenForm;
  /** From sending the command to its acknowledgement. */
  ackMs: number;
}
