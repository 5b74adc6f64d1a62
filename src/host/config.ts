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

const runnerSchema = z
  .strictObject({
    command: commandLine.optional().describe('Started for each run, with the prompt on standard input'),
    acp: commandLine.optional().describe('A program that speaks the Agent Client Protocol'),
    wake: commandLine.optional().describe('Pokes a conversation that runs elsewhere'),
  })
  .refine((runner) => Object.keys(runner).length === 1, 'give exactly one of command, acp and wake');

function checkNames(runners: object, context: z.RefinementCtx): void {
  const names = Object.keys(runners);
  const twin = names.find((name, index) => names.map(foldCase).indexOf(foldCase(name)) < index);
  if (twin) {
    context.addIssue({ code: 'custom', path: [twin], message: 'another runner has this name in other letter case' });
  }
}

export const configSchema = z.strictObject({
  runners: z.record(z.string(), runnerSchema).superRefine(checkNames).default({}),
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
  const runners = Object.entries(config.runners).map(([name, { command, acp, wake }]) => [
    foldCase(name),
    { command: command?.map(located), acp: acp?.map(located), wake: wake?.map(located) },
  ]);
  return { ...config, runners: Object.fromEntries(runners) };
}
