import { encode } from 'fast-png';
import type { ChannelStatistics } from './statistics.js';

const [WIDTH, HEIGHT] = [900, 420];
const AREA = { left: 100, top: 12, width: 760, height: 376 };
export const PLOT_COLUMNS = AREA.width;

const PALETTE = {
  white: [255, 255, 255],
  grey: [221, 221, 221],
  black: [0, 0, 0],
  blue: [0, 114, 178],
  orange: [230, 140, 0],
  green: [0, 158, 115],
  pink: [204, 121, 167],
  red: [200, 30, 30],
  brown: [120, 80, 40],
};
const [GRID, TEXT, FIRST_TRACE] = [1, 2, 3];
const TRACE_COLOURS = Object.keys(PALETTE).slice(FIRST_TRACE);

/** Three pixels by five, one octal digit to a row. */
const GLYPHS: Record<string, string> = {
  0: '75557',
  1: '26227',
  2: '71747',
  3: '71717',
  4: '55711',
  5: '74717',
  6: '74757',
  7: '71122',
  8: '75757',
  9: '75717',
  '-': '00700',
  '+': '02720',
  '.': '00002',
  e: '74647',
};
const BASE_BEYOND = 1e6;
const [DOT, GLYPH_WIDTH, GLYPH_HEIGHT] = [2, 8, 10];

export function colourOf(channel: number): string {
  return String(TRACE_COLOURS[channel % TRACE_COLOURS.length]);
}

/** A PNG of every channel against one pair of axes. The x axis counts samples, or with a rate seconds. */
export function plot(channels: ChannelStatistics[], sampleRate = 1): Uint8Array {
  const canvas = new Canvas();
  const { from = 0, until = 1 } = channels[0] ?? {};
  const [low, high] = padded(
    Math.min(...channels.map(({ min }) => min)),
    Math.max(...channels.map(({ max }) => max)),
  );
  const [start, end] = [from / sampleRate, Math.max(until - 1, from + 1) / sampleRate];
  const yOf = (value: number): number =>
    AREA.top + AREA.height * ((high / 2 - value / 2) / (high / 2 - low / 2));
  // A ripple on a large offset is labelled from a base, which stands in the corner.
  const [first = low] = ticks(low, high);
  const base = (high - low) * BASE_BEYOND < Math.abs(first) ? first : 0;
  for (const tick of ticks(low - base, high - base)) {
    const [y, text] = [yOf(base + tick), label(tick)];
    canvas.fill(AREA.left, y, AREA.width, 1, GRID);
    canvas.write(text, AREA.left - 4 - text.length * GLYPH_WIDTH, y - GLYPH_HEIGHT / 2);
  }
  if (base) canvas.write(`${base > 0 ? '+' : ''}${Number(base.toPrecision(15))}`, AREA.left, 0);
  for (const tick of ticks(start, end)) {
    const x = AREA.left + (AREA.width * (tick - start)) / (end - start);
    canvas.fill(x, AREA.top, 1, AREA.height, GRID);
    canvas.write(
      label(tick),
      x - (label(tick).length * GLYPH_WIDTH) / 2,
      AREA.top + AREA.height + GLYPH_HEIGHT,
    );
  }
  channels.forEach((channel, index) =>
    trace(canvas, channel, yOf, FIRST_TRACE + (index % TRACE_COLOURS.length)),
  );
  return encode({
    width: WIDTH,
    height: HEIGHT,
    data: canvas.pixels,
    channels: 1,
    palette: Object.values(PALETTE),
  });
}

function trace(
  canvas: Canvas,
  { lows, highs }: ChannelStatistics,
  yOf: (value: number) => number,
  colour: number,
): void {
  let previous: { x: number; top: number; bottom: number } | undefined;
  lows.forEach((low, index) => {
    if (low === Infinity) return void (previous = undefined);
    const x = AREA.left + Math.round((AREA.width * index) / Math.max(1, lows.length - 1));
    const [top, bottom] = [yOf(Number(highs[index])), yOf(low)];
    canvas.fill(x, top, 1, bottom - top + 1, colour);
    if (!previous) canvas.fill(x - 1, top - 1, 3, 3, colour);
    // Joined to the stretch before at their nearest points.
    if (previous && top > previous.bottom) canvas.line(previous.x, previous.bottom, x, top, colour);
    else if (previous)
      canvas.line(
        previous.x,
        Math.max(previous.top, top),
        x,
        Math.min(bottom, Math.max(previous.top, top)),
        colour,
      );
    previous = { x, top, bottom };
  });
}

function padded(min: number, max: number): [number, number] {
  if (min > max) return [-1, 1];
  const margin = max / 20 - min / 20 || Math.abs(max) / 20 || 1;
  return [Math.max(min - margin, -Number.MAX_VALUE), Math.min(max + margin, Number.MAX_VALUE)];
}

/** Multiples of 1, 2 or 5 times a power of ten. */
function ticks(low: number, high: number): number[] {
  const rough = high / 8 - low / 8;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: 9 }, (_, index) => (Math.ceil(low / step) + index) * step).filter(
    (tick) => tick <= high,
  );
}

function label(value: number): string {
  const rounded = Number(value.toPrecision(12));
  const [plain, exponential] = [String(rounded), rounded.toExponential()];
  return plain.length <= Math.max(8, exponential.length) ? plain : exponential;
}

class Canvas {
  readonly pixels = new Uint8Array(WIDTH * HEIGHT);

  fill(x: number, y: number, width: number, height: number, colour: number): void {
    const [left, top] = [Math.round(x), Math.round(y)];
    if (left < 0) return;
    for (let row = Math.max(0, top); row < Math.min(HEIGHT, top + Math.round(height)); row++)
      this.pixels.fill(colour, row * WIDTH + left, row * WIDTH + Math.min(WIDTH, left + width));
  }

  line(x0: number, y0: number, x1: number, y1: number, colour: number): void {
    const steps = Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0), 1);
    for (let step = 0; step <= steps; step++)
      this.fill(x0 + ((x1 - x0) * step) / steps, y0 + ((y1 - y0) * step) / steps, 1, 1, colour);
  }

  write(text: string, x: number, y: number): void {
    for (let place = 0; place < text.length; place++) {
      const rows = GLYPHS[text.charAt(place)] ?? '';
      for (let row = 0; row < rows.length; row++)
        for (let column = 0; column < 3; column++)
          if (Number(rows[row]) & (4 >> column))
            this.fill(x + place * GLYPH_WIDTH + column * DOT, y + row * DOT, DOT, DOT, TEXT);
    }
  }
}
