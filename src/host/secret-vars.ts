// Which of the host's variables hold secrets, and which of them an agent's program gets.

import { existsSync } from 'node:fs';
import { platforms } from '../chat/platforms.ts';
import { CHAT_AND_FORGE_SHAPES } from '../gates/credentials.ts';
import { type KnownSecret, SecretScanner } from '../gates/scanner.ts';
import type { Env } from '../record/git.ts';

const SECRET_NAME =
  /(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|APIKEY|AUTHORIZATION|(SSH|DB|PG|SQL)PASS|(ACCOUNT|ACCESS)KEY)(?![A-Z])|(^|[_-])(KEYS?|PASS|PW|PAT|AUTH|CREDENTIALS?|SECRETS|COOKIE|SALT|DSN|WEBHOOK)(?![A-Z])|[_-]PWD$|^(BW|OP)_SESSION|^TURNBOT_(ALERT|HEARTBEAT)_URL$/i;
/** These tell about a secret, or where it is. */
const DESCRIBING_NAME =
  /[_-](FILE|PATH|DIR|SOCK|NAME|USER(NAME)?|TYPE|MODE|METHOD|PROVIDER|HEADER|HOST|PORT|ENDPOINT|DOMAIN|REGION|MS|TTL|LIMIT|LENGTH|ENABLED|ISSUER|AUDIENCE|ALGORITHM|MODEL|PREFIX)$|(CACHE|SORT|PARTITION|GPG)_KEYS?$|(?<!WEBHOOK|ALERT|HEARTBEAT|SECRET)_UR[LI]$|PUBLIC|PUBLISHABLE|^GIT_CONFIG_KEY_|^npm_package_/i;
const URL_WITH_LOGIN = /^(https?:\/\/[^/\s]{16,}|[a-z][a-z\d+.:-]*:\/\/[^/\s]*:\S+)@/i;
const FILE_ENDING = /\.(json|pem|key|p12|p8|pfx|crt|txt|env|ya?ml)$/;
const BARE_SITE = /^https?:\/\/[\w.:-]+\/?$/;
/** As in `Server=db;Password=…`. */
const PART_OF_CONNECTION = /(?:^|[; ])\w*(?:key|password|pwd|secret|signature)=([^; ]+)/gi;
const SWITCH = /^(true|false|yes|no|on|off|none|\d{1,3})$/i;

const THE_BOTS = [
  /^(TURNBOT_(?!AGENT_NODE)|REDIS_)/,
  ...platforms.map(({ name }) => new RegExp(`^${name.toUpperCase()}_`)),
  /^(GIT_(ASKPASS|SSH|CONFIG|AUTHOR|COMMITTER|DIR|WORK_TREE|INDEX)|SSH_AUTH_SOCK|(GH|GITHUB|GITLAB)_TOKEN)/,
  /^(npm_(package|lifecycle|config_(local_)?prefix)|INIT_CWD)/,
];
/** What it takes to reach a model. These may hold secrets, and are passed on all the same. */
const FOR_MODELS = /_API_KEY$|_AUTH_TOKEN$|^(CLAUDE_CODE_|ANTHROPIC_|OPENAI_)|_proxy$/i;

function isPath(value: string): boolean {
  if (/^[\w~. -]*(\/[\w. -]+)*\.[a-z\d]{1,5}$/.test(value) && (value.includes('/') || FILE_ENDING.test(value)))
    return true;
  return value.includes('/') && existsSync(value);
}

function secretsOf(name: string, value: string): string[] {
  const addresses = value.split(/,(?=\s*[\w+.-]+:\/\/)/).filter((part) => URL_WITH_LOGIN.test(part.trim()));
  if (addresses.length > 0) return addresses;
  if (/_HEADERS$/i.test(name)) {
    const headers = value.split(/[\n,]/).map((line) => /^\s*([\w-]+)\s*[:=]\s*(.+)/.exec(line) ?? []);
    return headers.flatMap(([, header = '', text = '']) => secretsOf(header, text));
  }
  const parts = Array.from(value.matchAll(PART_OF_CONNECTION), ([, part = '']) => part);
  if (parts.length > 0 && !name.startsWith('npm_')) return parts.filter((part) => !SWITCH.test(part) && !isPath(part));
  if (!SECRET_NAME.test(name) || DESCRIBING_NAME.test(name)) return [];
  if (SWITCH.test(value) || BARE_SITE.test(value) || isPath(value)) return [];
  return [value.replace(/^(Bearer|Basic|token) /i, '')];
}

/** The values that look like secrets, by their variable's name or by the login in them. */
export function secretsIn(vars: Env): KnownSecret[] {
  return Object.entries(vars).flatMap(([name, text]) => secretsOf(name, text).map((value) => ({ name, value })));
}

/** Without the bot's own secrets, under whatever name they stand. */
export function withoutBotSecrets(vars: Env): Env {
  const isTheBots = (name: string): boolean => THE_BOTS.some((pattern) => pattern.test(name));
  const own = secretsIn(vars).filter(({ name }) => isTheBots(name));
  const scanner = new SecretScanner(own, CHAT_AND_FORGE_SHAPES);
  const isHarmless = ([name, value]: [string, string]): boolean =>
    !isTheBots(name) && (FOR_MODELS.test(name) || scanner.find(value).length === 0);
  return Object.fromEntries(Object.entries(vars).filter(isHarmless));
}
