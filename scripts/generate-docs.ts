// Writes the JSON Schemas and the command reference from the source. With --check it only fails if they are stale.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { MACHINE_COMMANDS } from '../src/cli/command.ts';
import { configSchema } from '../src/host/config.ts';
import { agentSchema, teamSchema } from '../src/record/settings-schema.ts';
import { parametersOf, usageOf } from '../src/verbs/parameters.ts';
import { verbs } from '../src/verbs/registry.ts';
import type { Surface, Verb } from '../src/verbs/verb.ts';

const PLACES: Record<Surface, string> = { chat: 'chat', button: 'buttons', cli: 'CLI', mcp: 'MCP' };

function jsonSchema(title: string, schema: z.ZodType): string {
  const generated = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ path, jsonSchema }) {
      // `stall: off` becomes a map before zod checks it, which a generated schema cannot show.
      if (path.at(-1) === 'stall')
        Object.assign(jsonSchema, { type: ['object', 'string', 'boolean'], pattern: '^[oO][fF][fF]$' });
    },
  });
  return `${JSON.stringify({ title, ...generated }, null, 2)}\n`;
}

function verbSection(verb: Verb): string {
  const rows = parametersOf(verb).map(({ name, description, isPositional, isOptional }) => {
    const label = `\`${isPositional ? '' : '--'}${name}\`${isOptional ? '' : ' (required)'}`;
    return `- ${label}: ${description.replace(/[<*_]/g, '\\$&')}`;
  });
  const who = verb.callers.map((role) => `${role}s`).join(', ');
  const where = verb.surfaces.map((surface) => PLACES[surface]).join(', ');
  const parts = [`### ${verb.name}`, `\`${usageOf(verb)}\``, `${verb.summary}. Who: ${who}. Where: ${where}.`];
  return [...parts, rows.join('\n')].filter(Boolean).join('\n\n');
}

function commandReference(): string {
  const typed = verbs.filter(({ surfaces }) => surfaces.some((surface) => surface !== 'button'));
  const machine = MACHINE_COMMANDS.map(
    ({ name, usage, summary }) => `### ${name}\n\n\`${`turnbot ${name} ${usage}`.trim()}\`\n\n${summary}.`,
  );
  const parts = [
    '# Commands',
    '<!-- Written by `npm run docs`, from commands/ and src/cli/command.ts. -->',
    [
      'A verb has the same name and arguments everywhere: after `/turn` in chat, after `turnbot` in a shell, and as an MCP',
      'tool. A newcomer is a clone that has neither a seat nor the key. The CLI exits with 0 for success, 1 for a refusal or',
      'a failure, and 2 for wrong usage.',
    ].join('\n'),
    '## Verbs',
    ...typed.map(verbSection),
    '## Commands for a machine',
    ...machine,
  ];
  return `${parts.join('\n\n')}\n`;
}

const files = {
  'schemas/team.schema.json': jsonSchema('.turnbot/team.yaml', teamSchema),
  'schemas/agent.schema.json': jsonSchema('The front matter of .turnbot/agents/<agent>.md', agentSchema),
  'schemas/config.schema.json': jsonSchema("config.yaml in turnbot's home", configSchema),
  'docs/commands.md': commandReference(),
};

for (const [path, text] of Object.entries(files)) {
  const file = new URL(`../${path}`, import.meta.url);
  if (!process.argv.includes('--check')) {
    mkdirSync(new URL('.', file), { recursive: true });
    writeFileSync(file, text);
  } else if (!existsSync(file) || readFileSync(file, 'utf8') !== text) {
    console.error(`${path} is stale. Run: npm run docs`);
    process.exitCode = 1;
  }
}
