import { MINUTE_MS } from '../../rules/units.ts';
import { describePeriod, type Period, type Tick, ticksOf } from './axis.ts';
import type { Stretch } from './stretches.ts';

export interface Timeline extends Period {
  agents: string[];
  spans: Stretch[];
}

// A phone shows the picture at about half this width, so no type is smaller than 24.
const WIDTH = 720;
const LEFT = 44;
const RIGHT = WIDTH - LEFT;
const HEADER_HEIGHT = 160;
const AXIS_HEIGHT = 44;
const NAME_HEIGHT = 40;
const BAR_HEIGHT = 38;
const LANE_HEIGHT = NAME_HEIGHT + BAR_HEIGHT + 8;
const LANES_PER_AXIS = 10;
const MIN_BAR_WIDTH = 3;
const DIGIT_WIDTH = 14;
const MAX_NAME_LETTERS = 26;
const NAME_WIDTH = 460;

const INK = '#17202a';
const FAINT_INK = '#525c69';

// In painting order, so that a short stall is never covered. Each kind differs in shape as well as colour.
const KINDS = ['working', 'waiting', 'stalled'] as const;
const LOOKS = {
  working: { fill: '#1d5fb4', height: BAR_HEIGHT },
  waiting: { fill: '#c98500', height: 12 },
  stalled: { fill: 'url(#hatch)', height: BAR_HEIGHT + 8 },
};

const DEFINITIONS = `<defs>
<pattern id="hatch" width="10" height="10" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="10" height="10" fill="#ffe1dd"/><rect width="6" height="10" fill="#c4271b"/></pattern>
<clipPath id="name"><rect width="${LEFT + NAME_WIDTH}" height="${LANE_HEIGHT}"/></clipPath>
</defs>`;

/** One lane per agent, in the order given. Spans are cut to the period, and those of other agents are left out. */
export function timelineSvg(input: Timeline): string {
  const ticks = ticksOf(input);
  const parts = [header(input)];
  let y = HEADER_HEIGHT;
  for (const [index, agent] of input.agents.entries()) {
    if (index % LANES_PER_AXIS === 0) {
      parts.push(placed(y, axis(input, ticks)));
      y += AXIS_HEIGHT;
    }
    parts.push(placed(y, lane(input, ticks, agent)));
    y += LANE_HEIGHT;
  }
  parts.push(placed(y, axis(input, ticks)));

  const height = y + AXIS_HEIGHT + 16;
  const size = `width="${WIDTH}" height="${height}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${height}"
font-family="Open Sans, sans-serif" font-weight="600" font-size="24" fill="${FAINT_INK}">
${DEFINITIONS}<rect ${size} fill="#fff"/>
${parts.join('\n')}
</svg>`;
}

function header(period: Period): string {
  const legend = KINDS.map((kind, index) => {
    const x = LEFT + index * 210;
    return bar(kind, x, 48, 132) + text(x + 60, 141, kind, `font-size="26" fill="${INK}"`);
  });
  const title = text(LEFT, 54, describePeriod(period), `font-size="30" fill="${INK}"`);
  return title + text(LEFT, 90, period.timeZone) + legend.join('');
}

function axis(period: Period, ticks: Tick[]): string {
  return ticks.map(({ at, label }) => (label ? text(xOf(period, at), 32, label, 'text-anchor="middle"') : '')).join('');
}

function lane(input: Timeline, ticks: Tick[], agent: string): string {
  const spans = input.spans
    .filter((span) => span.agent === agent && span.to >= input.from && span.from <= input.to)
    .map((span) => ({ ...span, from: Math.max(span.from, input.from), to: Math.min(span.to, input.to) }));
  const ofKind = (kind: Stretch['kind']): Stretch[] =>
    spans.filter((span) => span.kind === kind && span.to >= span.from);
  const grid = ticks.map(({ at, label }) => {
    const colour = label ? '#9aa4b1' : '#d5dae1';
    return `<rect x="${xOf(input, at) - 1}" y="${NAME_HEIGHT}" width="2" height="${BAR_HEIGHT}" fill="${colour}"/>`;
  });
  return [
    text(LEFT, 30, shorten(agent), `font-size="28" fill="${INK}" clip-path="url(#name)"`),
    text(RIGHT, 30, timeWorked(ofKind('working')), 'text-anchor="end"'),
    `<rect x="${LEFT}" y="${NAME_HEIGHT}" width="${RIGHT - LEFT}" height="${BAR_HEIGHT}" fill="#eff2f6"/>`,
    ...grid,
    ...KINDS.flatMap(ofKind).map((span) => spanBar(input, span)),
  ].join('');
}

function spanBar(period: Period, { kind, from, to, order }: Stretch): string {
  const x = xOf(period, from);
  // The missing pixel keeps two orders in a row apart.
  const width = Math.max(xOf(period, to) - x - 1, MIN_BAR_WIDTH);
  const middle = NAME_HEIGHT + BAR_HEIGHT / 2;
  const shape = bar(kind, x, width, middle);
  const label = String(order ?? '');
  if (kind !== 'working' || label === '' || width < label.length * DIGIT_WIDTH + 4) return shape;
  return shape + text(x + width / 2, middle + 9, label, 'text-anchor="middle" fill="#fff"');
}

function bar(kind: Stretch['kind'], x: number, width: number, middle: number): string {
  const { fill, height } = LOOKS[kind];
  return `<rect x="${x}" y="${middle - height / 2}" width="${width}" height="${height}" fill="${fill}"/>`;
}

function timeWorked(spans: Stretch[]): string {
  if (spans.length === 0) return '';
  const minutes = Math.round(spans.reduce((sum, { from, to }) => sum + to - from, 0) / MINUTE_MS);
  if (minutes === 0) return 'under 1 min';
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function xOf({ from, to }: Period, at: number): number {
  return Math.round(LEFT + ((at - from) / Math.max(to - from, 1)) * (RIGHT - LEFT));
}

function shorten(name: string): string {
  const letters = [...name.normalize('NFC')];
  return letters.length > MAX_NAME_LETTERS ? `${letters.slice(0, MAX_NAME_LETTERS - 1).join('')}…` : letters.join('');
}

function placed(y: number, content: string): string {
  return `<g transform="translate(0 ${y})">${content}</g>`;
}

function text(x: number, y: number, content: string, attributes = ''): string {
  // XML has no way to write control characters, lone surrogates or non-characters, not even escaped.
  const printable = content.replace(/[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu, ' ');
  const escaped = printable.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}
