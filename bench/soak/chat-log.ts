interface Placed {
  platform: string;
  /** Whose channel. Absent for the team's. */
  agent?: string;
}

/** All that a person could read in the chats at the end of a run. */
export interface ChatLog {
  platforms: string[];
  /** What the owner typed, and the bot's private answer if one came. */
  commands: { platform: string; line: string; answer?: string }[];
  replies: (Placed & { text: string; thread?: string; at?: string })[];
  posts: (Placed & { text: string; id?: string })[];
}
