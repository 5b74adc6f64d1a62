import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { recordFrom, templateNames } from '../../src/host/templates.ts';
import { agentNameOf, splitAgentFile } from '../../src/record/settings.ts';

function validator(name: string) {
  return new Ajv({ strict: false }).compile(JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')));
}

const [team, agent, config] = ['team', 'agent', 'config'].map(validator);

test.each(templateNames('.'))('the published schemas accept the template %s', (template) => {
  const files = recordFrom('.', template, {});
  expect(team(parse(files.get('.turnbot/team.yaml')))).toBe(true);
  for (const [path, text] of files) {
    if (agentNameOf(path)) expect(agent(parse(splitAgentFile(path, text).frontMatter))).toBe(true);
  }
});

test.each([
  ['{ format: 1, name: book, stall: off, checkEvery: 15s, humans: ada@example.com }', true],
  ['{ format: 1, name: book, stall: { pickUp: 2m }, dailyCap: { usd: 5 } }', true],
  ['{ format: 1, name: book, budgt: 3 }', false],
  ['{ format: 1 }', false],
])('the schema of team.yaml judges %s as %s', (yaml, isValid) => {
  expect(team(parse(yaml))).toBe(isValid);
});

test('the schema of config.yaml wants a command as a list', () => {
  expect(config(parse('runners: { mine: { command: [node, agent.mjs] } }'))).toBe(true);
  expect(config(parse('runners: { mine: { command: 3 } }'))).toBe(false);
});
