// Runs a TypeScript program such as the benchmark or the soak, which Node 20 cannot do by itself.
// Usage: node scripts/run-ts.mjs <file.ts> [arguments]
import { readFileSync, rmSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { importGlob } from './import-glob.mjs';

const [entry] = process.argv.splice(2, 1);
const outfile = fileURLToPath(new URL(`../node_modules/.cache/turnbot/run-${process.pid}.mjs`, import.meta.url));

/** In a bundle, each file would otherwise look for its neighbours beside the bundle. */
const ownUrls = {
  name: 'own-urls',
  setup({ onLoad }) {
    onLoad({ filter: /\.(ts|mjs)$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path).href)),
      loader: 'ts',
    }));
  },
};

await build({
  entryPoints: [entry],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  plugins: [importGlob, ownUrls],
});
process.on('exit', () => rmSync(outfile, { force: true }));
await import(pathToFileURL(outfile).href);
