// Gemini CLI is a program of the user's own, which needs settings before it can work in a team.
import type { Stats } from 'node:fs';
import { lstat, mkdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fenced } from '../../views/markdown.ts';
import type { ConversationOptions } from './conversation.ts';
import type { Launch } from './launch.ts';

/** As it names itself in the protocol. */
export const GEMINI_NAME = 'gemini-cli';
const GEMINI_WORD = /(^|\/)gemini(-cli(@[^/]*)?|\.js)?$/;
const FOLDER = '.gemini';

/** A guess that saves a start. What the program says of itself decides. */
export function looksLikeGemini({ program }: ConversationOptions): boolean {
  return program.kind === 'other' && program.command.some((word) => GEMINI_WORD.test(word));
}

function signInOf(env: Record<string, string>): string {
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
  return env.GOOGLE_GEMINI_BASE_URL && !env.GEMINI_API_KEY ? 'gateway' : 'gemini-api-key';
}

function settingsOf({ env, web, mcpServers }: ConversationOptions): Record<string, unknown> {
  return {
    // It finds the key by itself for a new session, but not for one that it loads.
    security: { auth: { selectedType: signInOf(env) } },
    // No other server starts, and the tools of these run without asking.
    mcp: { allowed: ['team', ...Object.keys(mcpServers)] },
    // The repository's `.env` and `.agents/skills` are another agent's commits.
    advanced: { ignoreLocalEnv: true },
    skills: { enabled: false },
    hooksConfig: { enabled: false },
    tools: { confirmationRequired: web ? [] : ['google_web_search'] },
    // Otherwise it asks to fetch with the first hundred characters of a prompt, in place of a URL.
    experimental: { directWebFetch: true },
    // Its plan mode would take the team's tools away.
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, plan: { enabled: false } },
    privacy: { usageStatisticsEnabled: false },
  };
}

function entryAt(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(() => undefined);
}

/** Writes its settings into its private home. The agent can write there too, so no link is followed. */
export async function configureGemini(launch: Launch, options: ConversationOptions): Promise<Launch> {
  const folder = join(options.stateDir, FOLDER);
  if (!(await entryAt(folder))?.isDirectory()) await rm(folder, { force: true });
  await mkdir(folder, { recursive: true });
  const files = {
    'settings.json': JSON.stringify(settingsOf(options)),
    // It starts no MCP server in a folder that it does not trust.
    'trustedFolders.json': JSON.stringify({ [await realpath(options.clone)]: 'TRUST_FOLDER' }),
    // This is part of every request. Outside a fence, it takes each `@word` for a file to put in its place.
    'GEMINI.md': `Your standing instruction:\n\n${fenced(options.systemPrompt)}\n`,
  };
  for (const [name, content] of Object.entries(files)) {
    await rm(join(folder, name), { force: true, recursive: true });
    await writeFile(join(folder, name), content, { flag: 'wx', mode: 0o600 });
  }
  // It would otherwise start itself a second time, only for a larger heap.
  return { ...launch, env: { GEMINI_CLI_NO_RELAUNCH: 'true', ...launch.env, GEMINI_CLI_HOME: options.stateDir } };
}

/**
 * Until its session is open, Gemini reads a trusted folder's `.gemini`, whose settings override the user's and can name
 * commands to run. No setting prevents that, so the folder is out of the clone meanwhile.
 * If the bot is killed then, the next start puts it back.
 */
export async function withoutRepositorySettings<T>(options: ConversationOptions, start: () => Promise<T>): Promise<T> {
  const inClone = join(options.clone, FOLDER);
  const aside = join(options.stateDir, 'repository-gemini');
  if (await entryAt(inClone)) {
    await rm(aside, { force: true, recursive: true });
    await rename(inClone, aside);
  }
  try {
    return await start();
  } finally {
    if (await entryAt(aside)) {
      await rm(inClone, { force: true, recursive: true });
      await rename(aside, inClone);
    }
  }
}
