import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { duration, yesOrNo } from '../record/settings-schema.ts';
import { parseYamlFile } from '../record/yaml-file.ts';
import { foldCase } from '../rules/names.ts';

const commandLine = z
  .array(
    z.union([z.string(), z.number(), z.boolean()], 'put this word in quotes').transform(String),
    'give a list, such as [node, agent.mjs]',
  )
  .min(1);

const reads = z.array(z.string().trim().min(1), 'give a list, such as ["~/.fonts"]').default([]);
const texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

const mcpServerSchema = z
  .strictObject({
    command: commandLine.optional().describe('A server that speaks over standard input and output'),
    env: texts.optional().describe("Its variables. $NAME stands for the bot's variable of that name"),
    url: z.url({ protocol: /^https?$/, error: 'give an address that begins with https://' }).optional(),
    headers: texts.optional().describe("Sent to the url. $NAME stands for the bot's variable of that name"),
  })
  .refine(
    ({ command, env, url, headers }) => (command ? !url && !headers : url && !env),
    'give either command and its env, or url and its headers',
  );

const serverNames = z.record(z.string(), mcpServerSchema).superRefine((servers, context) => {
  const unfit = Object.keys(servers).find((name) => name === 'team' || !/^[a-z\d]+(?:[-_][a-z\d]+)*$/i.test(name));
  const message = 'give a name of letters, digits and hyphens, other than "team"';
  if (unfit !== undefined) context.addIssue({ code: 'custom', path: [unfit], message });
});

const runnerSchema = z
  .strictObject({
    command: commandLine.optional().describe('Started for each run, with the prompt on standard input'),
    acp: commandLine.optional().describe('A program that speaks the Agent Client Protocol'),
    wake: commandLine.optional().describe('Pokes a conversation that runs elsewhere'),
    reads: reads.describe('Hidden folders of the home that it may read'),
    mcp: serverNames.optional().describe('MCP servers of your own, by name'),
  })
  .refine(({ mcp, command, wake }) => !mcp || !(command ?? wake), 'only claude, codex and acp runners take mcp');

function checkRunners(runners: Record<string, z.output<typeof runnerSchema>>, context: z.RefinementCtx): void {
  for (const [name, { command, acp, wake }] of Object.entries(runners)) {
    const programs = [command, acp, wake].filter(Boolean).length;
    if (programs === 1 || (programs === 0 && ['claude', 'codex'].includes(foldCase(name)))) continue;
    context.addIssue({ code: 'custom', path: [name], message: 'give exactly one of command, acp and wake' });
  }
  const names = Object.keys(runners);
  const twin = names.find((name, index) => names.map(foldCase).indexOf(foldCase(name)) < index);
  if (twin) {
    context.addIssue({ code: 'custom', path: [twin], message: 'another runner has this name in other letter case' });
  }
}

export const configSchema = z.strictObject({
  runners: z.record(z.string(), runnerSchema).superRefine(checkRunners).default({}),
  reads: reads.describe('Hidden folders of the home that every runner and gate may read'),
  idle: duration.default(120_000).describe("How long an idle conversation's process is kept"),
  unsandboxedGates: yesOrNo.default(false).describe('Run gate scripts even where there is no sandbox'),
});

export type HostConfig = z.output<typeof configSchema>;

export function configPath(home: string): string {
  return join(home, 'config.yaml');
}

/** A runner starts in the agent's clone, so a path that is there beside config.yaml is made absolute. */
export function readConfig(home: string): HostConfig {
  const path = configPath(home);
  const text = existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : '';
  const config = parseYamlFile({ path, text }, configSchema);
  const located = (word: string): string =>
    /\w[./]\w|^\.\.?\//.test(word) && existsSync(resolve(home, word)) ? resolve(home, word) : word;
  const runners = Object.entries(config.runners).map(([name, { command, acp, wake, reads, mcp = {} }]) => {
    const servers = Object.entries(mcp).map(([id, server]) => [
      id,
      { ...server, command: server.command?.map(located) },
    ]);
    const programs = { command: command?.map(located), acp: acp?.map(located), wake: wake?.map(located) };
    return [foldCase(name), { ...programs, reads, mcp: Object.fromEntries(servers) }];
  });
  return { ...config, runners: Object.fromEntries(runners) };
}
