// Bundles the CLI into a folder: `dist`, or the one given. Small libraries go in, because loading their many files is
// most of a short command's time. The large ones stay outside, and each is loaded only by the command that needs it.
import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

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

/** Does for the verb registry what vitest does by itself: turns `import.meta.glob` into imports. */
const verbFiles = {
  name: 'verb-files',
  setup({ onLoad }) {
    onLoad({ filter: /verbs.registry\.ts$/ }, ({ path }) => {
      const files = readdirSync(join(root, 'commands'), { recursive: true }).filter((file) => file.endsWith('.ts'));
      const imports = files.map((file, index) => `import * as verb${index} from '../../commands/${file}';\n`);
      const modules = `[${files.map((_file, index) => `verb${index}`)}]`;
      const source = readFileSync(path, 'utf8').replace(/import\.meta\.glob\(.*?\}\)/s, modules);
      return { contents: imports.join('') + source, loader: 'ts' };
    });
  },
};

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
