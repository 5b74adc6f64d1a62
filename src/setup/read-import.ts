import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { SetupError } from '../host/environment.ts';
import { RESERVED_NAMES } from '../rules/names.ts';
import { plainName } from './new-team.ts';

interface ImportedFile {
  /** An agent's name, or a gate's file name. */
  name: string;
  /** Its path in the imported folder. */
  source: string;
  text: string;
}

export interface Import {
  agents: ImportedFile[];
  gates: ImportedFile[];
  leftOut: string[];
}

const INTERPRETERS: Record<string, string> = {
  '.sh': 'bash',
  '.py': 'python3',
  '.js': 'node',
  '.mjs': 'node',
  '.cjs': 'node',
  '.rb': 'ruby',
  '.pl': 'perl',
};

function listFiles(folder: string, below = ''): string[] {
  return readdirSync(join(folder, below), { withFileTypes: true })
    .filter(({ name }) => !/^(\.|node_modules$|__pycache__$)/.test(name))
    .flatMap((entry) => {
      const path = join(below, entry.name);
      if (entry.isDirectory()) return listFiles(folder, path);
      return statSync(join(folder, path), { throwIfNoEntry: false })?.isFile() ? path : [];
    })
    .sort();
}

function asGate(source: string, text: string): ImportedFile | undefined {
  const name = basename(source);
  if (text.startsWith('#!')) return { name, source, text };
  const interpreter = INTERPRETERS[extname(source).toLowerCase()];
  return interpreter ? { name, source, text: `#!/usr/bin/env ${interpreter}\n${text}` } : undefined;
}

function asAgent(source: string, text: string): ImportedFile | undefined {
  const stem = /^(?:\d+[ ._-]+(?=\p{L}))?(.+)\.(?:md|txt)$/iu.exec(basename(source))?.[1];
  if (stem === undefined || /^(readme|licen[cs]e)$/i.test(stem) || text.trim() === '') return undefined;
  const name = plainName(stem, 32);
  if (name === '' || RESERVED_NAMES.includes(name)) {
    throw new SetupError(`${source}: an agent cannot be called "${stem}". Rename the file.`);
  }
  return { name, source, text: text.trim() };
}

function refuseNamesakes(files: ImportedFile[]): void {
  for (const file of files) {
    const first = files.find(({ name }) => name.toLowerCase() === file.name.toLowerCase());
    if (first && first !== file) {
      throw new SetupError(`${first.source} and ${file.source} would both be "${file.name}". Rename one of them.`);
    }
  }
}

/** Each .md or .txt file is one agent's instruction, and each script is a gate. */
export function readImport(folder: string): Import {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(`There is no folder ${folder}. --from takes the folder that holds the instructions.`);
  }
  const files = listFiles(folder).map((source) => ({
    source,
    text: new TextDecoder().decode(readFileSync(join(folder, source))).replaceAll('\r\n', '\n'),
  }));
  const gates = files.flatMap(({ source, text }) => asGate(source, text) ?? []);
  // A text in a subfolder of scripts is their data, such as a list of names.
  const isData = (source: string): boolean =>
    gates.some(
      (gate) => gate.source === source || (dirname(source) !== '.' && dirname(gate.source) === dirname(source)),
    );
  const agents = files.flatMap(({ source, text }) => (isData(source) ? [] : (asAgent(source, text) ?? [])));
  if (agents.length === 0) {
    throw new SetupError(`${folder} holds no instruction. Give each agent a .md or .txt file, named after it.`);
  }
  refuseNamesakes(agents);
  refuseNamesakes(gates);
  const taken = new Set([...agents, ...gates].map(({ source }) => source));
  return { agents, gates, leftOut: files.map(({ source }) => source).filter((source) => !taken.has(source)) };
}
