// Version 1 of node-emoji has Slack's short names. Version 2 has GitHub's, many of which Slack does not know.
import emoji from 'node-emoji';

/** Slack takes `:name:` for an icon, not the emoji itself. */
export function iconName(unicode: string): string {
  const plain = unicode.replace(/\p{Emoji_Modifier}/gu, '');
  // The table lists some figures, such as the detective, only with a gender sign.
  const name = (emoji.find(plain) ?? emoji.find(`${plain}\u200D♂`))?.key;
  return `:${name ?? 'robot_face'}:`;
}

/** A workspace's own emoji stay as `:name:`. */
export function restoreEmoji(text: string): string {
  return text.replace(
    /(?<!\w):([a-z0-9_+-]+):(?!\w)|(?<=:):(skin-tone-\d):/g,
    (whole, name?: string, tone?: string) => {
      const found = emoji.find(name ?? tone ?? '')?.emoji;
      return typeof found === 'string' ? found : whole;
    },
  );
}
