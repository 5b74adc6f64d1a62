// Builds the CLI into a folder: `dist`, or the one given. Small libraries are bundled, because loading their many files
// is most of a short command's time. The large ones stay outside, each loaded only by the command that needs it.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { importGlob } from './import-glob.mjs';

const BUNDLED = [
  'zod',
  'yaml',
  'immer',
  'simple-git',
  'p-queue',
  'p-timeout',
  'which',
  'lru-cache',
  'picomatch',
  'parse-duration',
  'env-paths',
  'fastest-levenshtein',
];
const root = join(dirname(fileURLToPath(import.meta.url)), '..');
const outdir = resolve(root, process.argv[2] ?? 'dist');
const read = (path) => readFileSync(resolve(root, path), 'utf8');
const external = Object.keys(JSON.parse(read('package.json')).dependencies).filter((name) => !BUNDLED.includes(name));
const machineCommands = Array.from(
  read('src/cli/command.ts').matchAll(/import\('\.\/(\w+)\.ts'\)/g),
  ([, name]) => name,
);

/** zod's messages in fifty other languages would be the largest thing in the bundle. */
const englishOnly = {
  name: 'english-only',
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

const shared = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  plugins: [importGlob, englishOnly],
  logLevel: 'warning',
};

function buildMachineCommands() {
  const js =
    "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);";
  const output = { outdir, format: 'esm', splitting: true, outExtension: { '.js': '.mjs' }, banner: { js } };
  return build({ ...shared, ...output, entryPoints: ['src/cli/main.ts'], external });
}

async function buildVerbs() {
  const outfile = join(outdir, 'verbs.cjs');
  await build({
    ...shared,
    entryPoints: ['src/cli/main.ts'],
    external: [...external, './src/chat/*/driver.ts', ...machineCommands.map((name) => `./src/cli/${name}.ts`)],
    outfile,
    format: 'cjs',
    minify: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'launcherUrl' },
    banner: {
      js: "((require, launcher) => { 'use strict'; const launcherUrl = require('node:url').pathToFileURL(launcher).href;",
    },
    footer: { js: '})' },
  });
  setFlagsFromString('--no-lazy');
  const script = new Script(read(outfile), { filename: outfile });
  // The cache is accepted only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  writeFileSync(
    join(outdir, `verbs-${process.version}-${process.platform}-${process.arch}.bin`),
    script.createCachedData(),
  );
}

rmSync(outdir, { recursive: true, force: true });
await Promise.all([buildMachineCommands(), buildVerbs()]);
writeFileSync(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
const launcher = read('scripts/launcher.cjs').replace('if (MACHINE_COMMANDS', `if (${JSON.stringify(machineCommands)}`);
writeFileSync(join(outdir, 'turnbot.js'), launcher, { mode: 0o755 });
