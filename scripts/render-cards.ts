// Draws docs/images/cards.png: what a real bot posted in the loopback Slack, laid out like a phone.
// Run: npm run build && node scripts/run-ts.mjs scripts/render-cards.ts
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import type { SeenPost } from '../test/support/chat-driver.ts';
import { startSlack } from '../test/support/slack/server.ts';
import { until } from '../test/support/until.ts';
import { World } from '../test/support/world.ts';

const WIDTH = 380;
const LINE_CHARS = 44;

async function playADay() {
  const world = new World(mkdtempSync(join(tmpdir(), 'tb-')), {
    agents: { coordinator: {}, critic: {}, editor: { budget: 0 } },
  });
  const chat = await startSlack();
  await world.start(chat);
  const as = (agent: string, ...args: string[]) => world.clone(agent, { TURNBOT_AGENT: agent }).turnbot(...args);
  const postsIn = (agent?: string) => chat.posts(chat.channel('book', agent) ?? '');
  await world.owner('relay', 'critic,editor,critic', 'Chapters 1-10');
  await as('critic', 'done', 'Three weak openings, see the report.');
  await as(
    'editor',
    'ask',
    'Chapter 4 gives both 1911 and 1912 for the storm. Which is right?',
    '--choices',
    '1911|1912',
  );
  await as('editor', 'mail', 'critic', 'Is the new opening better?');
  await as('coordinator', 'inbox');
  await until(() => postsIn('editor').length === 3 && postsIn()[0]?.text.includes('1 held'));
  const channels = { '#book': postsIn(), '#book-editor': postsIn('editor') };
  await Promise.all([world.close(), chat.close()]);
  rmSync(world.dir, { recursive: true, force: true });
  return channels;
}

function label(x: number, y: number, colour: string, text: string) {
  // The bundled font has no emoji.
  const drawn = text
    .replace(/\p{Extended_Pictographic}\s?/gu, '')
    .replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" fill="${colour}">${drawn}</text>`;
}

function drawChannel(name: string, posts: SeenPost[], left: number) {
  const parts = [label(left + 16, 30, '#4a154b', name)];
  let y = 44;
  for (const { sender, text, buttons, isPinned } of posts) {
    y += 30;
    parts.push(label(left + 16, y, '#1264a3', isPinned ? `${sender} · pinned` : sender));
    for (const line of text.match(new RegExp(`\\S.{0,${LINE_CHARS}}(?=\\s|$)`, 'g')) ?? []) {
      y += 21;
      parts.push(label(left + 16, y, '#1d1c1d', line));
    }
    let x = left + 16;
    for (const button of buttons) {
      const width = 24 + 8.5 * button.length;
      parts.push(`<rect x="${x}" y="${y + 12}" width="${width}" height="30" rx="5" fill="none" stroke="#999"/>`);
      parts.push(label(x + 12, y + 32, '#1d1c1d', button));
      x += width + 8;
    }
    if (buttons.length > 0) y += 42;
  }
  return { svg: parts.join(''), height: y + 24 };
}

const drawn = Object.entries(await playADay()).map(([name, posts], index) =>
  drawChannel(name, posts, index * (WIDTH + 20)),
);
const height = Math.max(...drawn.map((channel) => channel.height));
const frames = drawn.map(
  (_channel, index) => `<rect x="${index * (WIDTH + 20)}" width="${WIDTH}" height="${height}" rx="12" fill="#fff"/>`,
);
const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-12 -12 ${2 * WIDTH + 44} ${height + 24}" font-size="15">
  ${frames.join('')}${drawn.map((channel) => channel.svg).join('')}</svg>`;
await initWasm(readFileSync('node_modules/@resvg/resvg-wasm/index_bg.wasm'));
const font = { fontBuffers: [readFileSync('assets/fonts/OpenSans-Semibold.ttf')] };
const picture = new Resvg(svg, { font, background: '#e8e8ec', fitTo: { mode: 'width', value: 1200 } });
writeFileSync('docs/images/cards.png', picture.render().asPng());
