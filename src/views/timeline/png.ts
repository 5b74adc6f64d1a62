import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import { type Timeline, timelineSvg } from './svg.ts';

const PIXEL_WIDTH = 1080;

// resvg can be initialised only once in a process.
let wasmLoaded: Promise<void> | undefined;

/** `assetsDir` is the package's `assets` folder. No font of the host is used. */
export async function timelinePng(input: Timeline, assetsDir: string): Promise<Uint8Array> {
  const font = await readFile(join(assetsDir, 'fonts', 'OpenSans-Semibold.ttf'));
  wasmLoaded ??= readFile(createRequire(import.meta.url).resolve('@resvg/resvg-wasm/index_bg.wasm')).then(initWasm);
  await wasmLoaded;

  const renderer = new Resvg(timelineSvg(input), {
    font: { fontBuffers: [font] },
    fitTo: { mode: 'width', value: PIXEL_WIDTH },
  });
  const image = renderer.render();
  try {
    return image.asPng();
  } finally {
    // The garbage collector does not see how much WebAssembly memory these hold.
    image.free();
    renderer.free();
  }
}
