/**
 * A kind of credential that is known by its shape. If the pattern has a group, that is the secret part. Every repetition
 * in it has a bound, since a file may be one word of many megabytes.
 */
export interface Shape {
  kind: string;
  pattern: RegExp;
  /** Its prefix is so short that it counts only at the start of a word. */
  isWord?: boolean;
  /** Whether this match only shows where a secret would go. */
  isPlaceholder?(value: string): boolean;
}

const SAMPLE_PASSWORD =
  /^([$%{[(].*|[*x.…]+|(your|my|the|db|auth|mysecret)?[-_]?(pass(word|wd)?|secret|token)|bar|xyz|123|b|changeme|example|test|postgres|root|admin|guest)$/i;

function isSampleLogin(login: string): boolean {
  const colon = login.indexOf(':');
  const password = login.slice(colon + 1);
  return password === login.slice(0, colon) || SAMPLE_PASSWORD.test(password);
}

/** What gives a say in the team's chat or on its forge. */
export const CHAT_AND_FORGE_SHAPES: Shape[] = [
  { kind: 'a Slack token', pattern: /(?:xox[abeprs]|xapp)-\d+-[A-Za-z0-9-]{10,999}/g },
  { kind: 'a Slack webhook address', pattern: /hooks\.slack\.com\/(?:services|triggers|workflows)\/[\w/]{24,999}/g },
  // It starts with the bot's id, and digits in base64 can begin only with these letters.
  { kind: 'a Discord token', pattern: /[MNO][DTjz][A-Za-z0-9]{21,26}\.[\w-]{6}\.[\w-]{27,999}/g },
  { kind: 'a Discord webhook address', pattern: /discord(?:app)?\.com\/api\/(?:v\d+\/)?webhooks\/\d+\/[\w-]{30,999}/g },
  { kind: 'a GitHub token', pattern: /gh[pousr]_[A-Za-z0-9]{36,999}|github_pat_\w{60,999}/g, isWord: true },
  { kind: 'a GitLab token', pattern: /gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,999}(?:\.\w\w\.\w{9})?/g },
  {
    kind: 'a password in an address',
    // Up to the last "@" before the path, since people leave an "@" in a password unescaped. A port or an IPv6 address
    // is no password.
    pattern: /:\/\/(?!\[[\da-f]*:)([^\s/?#:"<>]{0,200}:(?!\d+[?|,'])[^\s/"<>]{1,500})(?=@)/g,
    isPlaceholder: isSampleLogin,
  },
  // Short users, such as "git", are names.
  { kind: 'a token in an address', pattern: /https?:\/\/([\w.~%+=-]{20,500}:?)(?=@)/g },
];

const PREFIXED: [kind: string, pattern: RegExp][] = [
  ['an OpenAI key', /sk-(?:proj|svcacct|admin)-[\w-]{40,999}|sk-[A-Za-z0-9]{32,999}/g],
  ['an OpenRouter key', /sk-or-v\d-[\da-f]{32,999}/g],
  ['a Stripe key', /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,999}/g],
  ['a Hugging Face token', /hf_[A-Za-z0-9]{24,999}/g],
  ['a Google key', /AIza[\w-]{35}(?![\w+/-])|GOCSPX-[\w-]{24,999}|ya29\.[\w-]{40,999}/g],
  ['an AWS key', /(?:AKIA|ASIA)[A-Z\d]{16}(?![\w+/])|ABSK[A-Za-z0-9+/]{100,999}=*/g],
  ['an npm token', /npm_[A-Za-z0-9]{36,999}/g],
  ['a PyPI token', /pypi-AgE[\w-]{50,999}/g],
  ['a Docker token', /dckr_[po]at_[\w-]{20,999}/g],
  ['a Groq key', /gsk_[A-Za-z0-9]{40,999}/g],
  ['an xAI key', /xai-[A-Za-z0-9]{60,999}/g],
  ['a Perplexity key', /pplx-[A-Za-z0-9]{40,999}/g],
  ['a Replicate token', /r8_[A-Za-z0-9]{36,999}/g],
  ['a SendGrid key', /SG\.[\w-]{20,24}\.[\w-]{39,999}/g],
  ['a Shopify token', /shp(?:at|ca|pa|ss)_[A-Za-z0-9]{32,999}/g],
  ['a Linear key', /lin_api_\w{32,999}/g],
  ['a Notion token', /ntn_[A-Za-z0-9]{40,999}/g],
  ['an Atlassian token', /ATATT3[\w=-]{100,999}/g],
  ['a DigitalOcean token', /do[opr]_v1_[\da-f]{64}/g],
  ['a Vault token', /hv[sb]\.[\w-]{24,999}/g],
  ['a Tailscale key', /tskey-[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,999}/g],
  ['a 1Password token', /ops_ey[\w+/=-]{100,999}/g],
  ['an age key', /AGE-SECRET-KEY-1[A-Z\d]{58}/g],
  ['a signed web token', /eyJ(?<!(?<!\\)[\w-]eyJ)[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,999}/g],
];

export const SHAPES: Shape[] = [
  ...CHAT_AND_FORGE_SHAPES,
  { kind: 'an Anthropic key', pattern: /sk-ant-[a-z]+\d\d-[\w-]{20,999}/g },
  ...PREFIXED.map(([kind, pattern]) => ({ kind, pattern, isWord: true })),
  { kind: 'an AWS key', pattern: /secret_?access_?key["']?\s{0,20}[=:]\s{0,20}["']?([A-Za-z0-9+/]{40})(?![\w+/])/gi },
  { kind: 'an Azure key', pattern: /AccountKey=([A-Za-z0-9+/]{86}==)/g },
  { kind: 'an npm token', pattern: /:_authToken=([\w.+/=-]{20,999})/g },
  {
    kind: 'a private key',
    // A program that handles keys has their first line too, but no body after it.
    pattern:
      /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=[^"'`;()]{0,200}?[A-Za-z0-9+/]{32})(?:[^-]|-(?!----)){0,16000}(?:-----END [A-Z\d ]{0,50}-----)?/g,
  },
];
