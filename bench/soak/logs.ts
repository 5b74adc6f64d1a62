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
  /** The replies that hold the forbidden word after their `text`, each with the words in which the remote refuses it. */
  refusedReplies: (Placed & { text: string; reason: string; thread?: string; at?: string })[];
  posts: (Placed & { text: string; id?: string })[];
}

/** A line that a person wrote, and whose push succeeded. */
export interface PushedLine {
  path: string;
  line: string;
}

/** All that the checker is told, besides what is in git. */
export interface Logs extends ChatLog {
  pushed: PushedLine[];
  /** The word that the remote takes in no file. */
  forbidden: string;
}
