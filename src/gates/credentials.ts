/** Tokens known by their shape. They include some that secretlint's preset lacks. */
export const TOKEN_SHAPES = [
  { kind: 'a Slack token', pattern: /(?:xox[abeprs]|xapp)-\d+-[A-Za-z0-9-]{10,}/g },
  { kind: 'a Slack webhook address', pattern: /hooks\.slack\.com\/(?:services|triggers|workflows)\/[\w/]{24,}/g },
  // It starts with the bot's id, and digits in base64 can begin only with these letters.
  { kind: 'a Discord token', pattern: /[MNO][DTjz][A-Za-z0-9]{21,26}\.[\w-]{6}\.[\w-]{27,}/g },
  { kind: 'a Discord webhook address', pattern: /discord(?:app)?\.com\/api\/(?:v\d+\/)?webhooks\/\d+\/[\w-]{30,}/g },
  { kind: 'a GitHub token', pattern: /gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}/g },
  { kind: 'a GitLab token', pattern: /gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.\w\w\.\w{9})?/g },
  { kind: 'an Anthropic key', pattern: /sk-ant-[a-z]+\d\d-[\w-]{20,}/g },
  { kind: 'an OpenAI key', pattern: /sk-(?:proj|svcacct|admin)-[\w-]{40,}|\bsk-[A-Za-z0-9]{40,}/g },
];

const RULE_PREFIX = '@secretlint/secretlint-rule-';
const KIND_BY_RULE: Record<string, string> = {
  '1password': 'a 1Password token',
  anthropic: 'an Anthropic key',
  aws: 'an AWS key',
  basicauth: 'a password in a web address',
  'database-connection-string': 'a database password',
  github: 'a GitHub token',
  linear: 'a Linear key',
  npm: 'an npm token',
  openai: 'an OpenAI key',
  privatekey: 'a private key',
  sendgrid: 'a SendGrid key',
  shopify: 'a Shopify token',
  slack: 'a Slack token',
};

// The Slack rule takes "xoxo-love-you" for a token. A real one has digits.
const OPTIONS_BY_RULE: Record<string, { allows: string[] }> = { slack: { allows: ['/^x[a-zA-Z-]+$/'] } };

type Scanner = (text: string) => Promise<string | undefined>;

let scanner: Promise<Scanner> | undefined;

/** The kind of credential that the text holds, in words for an owner. It never repeats the credential. */
export async function findCredential(text: string): Promise<string | undefined> {
  const shape = TOKEN_SHAPES.find(({ pattern }) => text.search(pattern) >= 0);
  if (shape) return shape.kind;
  scanner ??= loadScanner();
  return (await scanner)(text);
}

async function loadScanner(): Promise<Scanner> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler has no off switch. It keeps every mark and searches them all at each new one.
  secretLintProfiler.mark = () => undefined;

  const rules = preset.rules
    .map((rule) => ({ id: rule.meta.id.replace(RULE_PREFIX, ''), rule }))
    // With this rule, a "secretlint-disable" in the text would hide everything after it.
    .filter(({ id }) => id !== 'filter-comments')
    .map(({ id, rule }) => ({ id, rule, options: OPTIONS_BY_RULE[id] }));

  return async (content) => {
    const { messages } = await lintSource({
      source: { content, contentType: 'text', filePath: 'message.txt', ext: '.txt' },
      options: { config: { rules }, noPhysicFilePath: true },
    });
    const [found] = messages;
    return found && (KIND_BY_RULE[found.ruleId] ?? 'a credential');
  };
}
