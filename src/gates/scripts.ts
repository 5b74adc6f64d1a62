import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Confinement } from '../process/confinement.ts';
import { type RunResult, runToEnd } from '../process/run.ts';
import type { Finding } from './finding.ts';

export interface GateScriptOptions {
  /** As they were before the turn. */
  scripts: { name: string; bytes: Uint8Array }[];
  /** A throw-away checkout of the work, in which the scripts run. */
  dir: string;
  changed: string[];
  agent: string;
  order: number;
  /** For each script, over all its calls. */
  timeoutMs: number;
  /** It must hold no secret. */
  env: Record<string, string>;
  confinement: Confinement;
  /** Output is scanned whole, before it is cut into findings. */
  redact(text: string): string;
  registry?: string;
  signal?: AbortSignal;
}

interface Folders {
  scripts: string;
  home: string;
}

/** Well under the smallest limit on a command line, which the sandbox's own arguments share. */
const ARGUMENT_BYTES = 100_000;
const POINTER_BYTES = 8;
const MAX_FINDINGS = 50;
const MESSAGE_CHARS = 2000;
const LOCATED_LINE = /^(.+?):(\d{1,9})(?::\d+)?:\s*(\S.*)$/;

/** A BOM hides `#!` from the kernel, and a carriage return breaks it and every line of a shell script. */
function runnable(bytes: Uint8Array): Buffer {
  const text = Buffer.from(bytes)
    .toString('latin1')
    .replace(/^\xEF\xBB\xBF/, '');
  return Buffer.from(/^#![^\n]*\r\n/.test(text) ? text.replaceAll('\r\n', '\n') : text, 'latin1');
}

function whyItCannotStart(script: Buffer): string | undefined {
  const interpreter = /^#![ \t]*(\S+)/.exec(script.toString('utf8', 0, 256))?.[1];
  if (!interpreter) return 'its first line must name its interpreter, such as #!/bin/sh';
  return existsSync(interpreter) ? undefined : `this host has no ${interpreter}`;
}

function batchesOf(changed: string[]): string[][] {
  let batch: string[] = [];
  const batches = [batch];
  let bytes = 0;
  for (const path of changed) {
    const size = Buffer.byteLength(path) + 1 + POINTER_BYTES;
    if (bytes + size > ARGUMENT_BYTES) {
      batch = [];
      batches.push(batch);
      bytes = 0;
    }
    batch.push(path.startsWith('-') ? `./${path}` : path);
    bytes += size;
  }
  return batches;
}

/** Keeps both ends, since a script may give its reason first or last. */
function bounded(text: string): string {
  if (text.length <= MESSAGE_CHARS) return text;
  return `${text.slice(0, MESSAGE_CHARS / 2)}\n[…]\n${text.slice(-MESSAGE_CHARS / 2)}`;
}

function about(gate: string, message: string): Finding {
  return { gate, message, subject: message };
}

function findingsOf(gate: string, result: RunResult, { dir, changed, redact }: GateScriptOptions): Finding[] {
  const findings: Finding[] = [];
  const rest: string[] = [];
  const changedPaths = new Set(changed);
  for (const line of redact(stripVTControlCharacters(`${result.stdout}\n${result.stderr}`)).split(/\r?\n/)) {
    const [, named = '', number, message] = LOCATED_LINE.exec(line) ?? [];
    const path = posix.normalize(named.startsWith(`${dir}/`) ? named.slice(dir.length + 1) : named);
    // A time of day and a shell's own complaint look the same, but name no file of the work.
    if (message && (changedPaths.has(path) || (!path.startsWith('..') && existsSync(join(dir, path))))) {
      findings.push({ ...about(gate, bounded(message)), path, line: Number(number) });
    } else if (line.trim() !== '') {
      rest.push(line);
    }
  }
  if (findings.length > 0 && rest.length === 0) return findings;

  const output = rest.length > 0 ? `:\n${bounded(rest.join('\n'))}` : ' and printed nothing.';
  if (result.code === 126 || result.code === 127) {
    return [...findings, about(gate, `${gate} could not start, or a program that it needs could not${output}`)];
  }
  const ending = result.code === null ? 'was killed' : `exited with ${result.code}`;
  return [...findings, about(gate, `${gate} ${ending}${output}`)];
}

async function runScript(gate: string, folders: Folders, options: GateScriptOptions): Promise<Finding[]> {
  const deadline = performance.now() + options.timeoutMs;
  const findings: Finding[] = [];
  for (const batch of batchesOf(options.changed)) {
    const result = await runToEnd({
      command: [join(folders.scripts, gate), ...batch],
      cwd: options.dir,
      env: {
        // A verdict must not depend on the host's language.
        ...Object.fromEntries(Object.entries(options.env).filter(([name]) => !/^(LC_|LANG)/.test(name))),
        HOME: folders.home,
        LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
        TURNBOT_AGENT: options.agent,
        TURNBOT_ORDER: String(options.order),
      },
      confinement: {
        ...options.confinement,
        visible: [...(options.confinement.visible ?? []), folders.scripts],
        writable: [options.dir, folders.home],
        isStrict: true,
      },
      registry: options.registry,
      signal: options.signal,
      input: batch.map((path) => `${path}\n`).join(''),
      timeoutMs: Math.max(1, deadline - performance.now()),
    });
    options.signal?.throwIfAborted();
    if (result.ending !== 'exited') {
      const message = `${gate} was stopped at its time limit of ${options.timeoutMs / 1000} s (gates.timeout in team.yaml).`;
      return [about(gate, message), ...findings];
    }
    if (result.code !== 0) findings.push(...findingsOf(gate, result, options));
  }
  return findings;
}

function capped(gate: string, findings: Finding[]): Finding[] {
  if (findings.length <= MAX_FINDINGS) return findings;
  return [
    ...findings.slice(0, MAX_FINDINGS),
    about(gate, `${gate} has ${findings.length - MAX_FINDINGS} more findings.`),
  ];
}

/** Runs the scripts one after another. A script that gives no verdict fails the work, and says why. */
export async function runGateScripts(options: GateScriptOptions): Promise<Finding[]> {
  if (options.scripts.length === 0) return [];
  const dir = await realpath(options.dir);
  const temp = await realpath(await mkdtemp(join(tmpdir(), 'turnbot-gates-')));
  try {
    const folder = join(temp, 'gates');
    await mkdir(folder);
    const scripts = options.scripts.map(({ name, bytes }) => ({ gate: basename(name), content: runnable(bytes) }));
    for (const { gate, content } of scripts) await writeFile(join(folder, gate), content, { mode: 0o700 });

    const findings: Finding[] = [];
    for (const { gate, content } of scripts) {
      const cause = whyItCannotStart(content);
      if (cause) {
        findings.push(about(gate, `${gate} could not start: ${cause}.`));
        continue;
      }
      const home = await mkdtemp(join(temp, 'home-'));
      findings.push(...capped(gate, await runScript(gate, { scripts: folder, home }, { ...options, dir })));
    }
    return findings;
  } finally {
    await rm(temp, { recursive: true, force: true });
  }
}
