import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from '../support/world.ts';

interface Prompted {
  agent: string;
  prompt: string;
  systemPrompt: string;
  pid: number;
  isResumed: boolean;
}

/** A module for scripted-acp.mjs that runs `body` for each prompt. `order` is the first line of the order, if any. */
export function acpScript(body: string) {
  return `import { appendFileSync, existsSync, readFileSync, writeFileSync as write } from 'node:fs';
    import { spawn } from 'node:child_process';
    import { setTimeout as sleep } from 'node:timers/promises';
    const { TURNBOT_AGENT: agent, WORLD_DIR: world } = process.env;
    const has = (name) => existsSync(world + '/' + name);
    const flag = async (name) => { while (!has(name)) await sleep(10); };
    const note = (name, value = true) => write(world + '/' + name, JSON.stringify(value));
    export default async ({ prompt, systemPrompt, isResumed, turn, call, say, step, steered, askPermission, fail, usage }) => {
      appendFileSync(world + '/prompts.jsonl', JSON.stringify({ agent, prompt, systemPrompt, pid: process.pid, isResumed }) + '\\n');
      const order = /^## Order .*\\n\\n(.*)/m.exec(prompt)?.[1];
      const done = (summary = 'Finished.') => call('done', { summary });
      ${body}
    };`;
}

export function promptsOf(world: World, agent?: string): Prompted[] {
  const file = join(world.dir, 'prompts.jsonl');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).filter((one) => agent === undefined || one.agent === agent);
}
