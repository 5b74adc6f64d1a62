// Bundles the CLI into a folder: `dist`, or the one given. Small libraries go in, because loading their many files is
// most of a short command's time. The large ones stay outside, and each is loaded only by the command that needs it.
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { verbFiles } from './verb-files.mjs';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');
const outdir = resolve(root, process.argv[2] ?? 'dist');
const BUNDLED = [
  'zod',
  'yaml',
  'immer',
  'simple-git',
  'p-queue',
  'picomatch',
  'parse-duration',
  'env-paths',
  'fastest-levenshtein',
];
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

rmSync(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { turnbot: 'src/cli/main.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  banner: {
    js: "#!/usr/bin/env node\nimport { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  plugins: [verbFiles],
  logLevel: 'warning',
});
chmodSync(join(outdir, 'turnbot.js'), 0o755);
