import type { DisplaySettings } from '../display.ts';
import type { Channels } from '../drivers/capture-driver.ts';
import type { State } from './state.ts';

const COLOURS = { channel1: '#4c6ef5', channel2: '#e8590c' };
const MARGIN = { left: 46, right: 16, top: 8, bottom: 22 };
const DIVISIONS = 4;
const LOWEST_DBFS = -140;
const SPECTROGRAM_ROWS = 120;

type Range = [from: number, to: number];
type Channel = keyof Channels;

let state: State = {};
/** Newest first. */
let spectra: Channels[] = [];

/** A cleared canvas with its axes. */
class Graph {
  private readonly pen: CanvasRenderingContext2D;
  private readonly width: number;
  private readonly height: number;
  private readonly y: Range;

  constructor(id: string, caption: string, x: Range, y: Range) {
    const canvas = document.getElementById(id) as HTMLCanvasElement;
    (document.getElementById(`${id}-caption`) as HTMLElement).textContent = caption;
    Object.assign(canvas, {
      width: canvas.clientWidth * devicePixelRatio,
      height: canvas.clientHeight * devicePixelRatio,
    });
    const pen = (this.pen = canvas.getContext('2d') as CanvasRenderingContext2D);
    this.width = canvas.clientWidth - MARGIN.left - MARGIN.right;
    this.height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
    this.y = y;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(MARGIN.left, MARGIN.top);
    Object.assign(pen, {
      font: '11px system-ui',
      textBaseline: 'middle',
      strokeStyle: '#8884',
      fillStyle: getComputedStyle(canvas).color,
    });
    for (let line = 0; line <= DIVISIONS; line++) {
      const share = line / DIVISIONS;
      const label = ([from, to]: Range): string => String(Number((from + share * (to - from)).toFixed(1)));
      pen.strokeRect(share * this.width, 0, 0, this.height);
      pen.strokeRect(0, share * this.height, this.width, 0);
      pen.textAlign = 'center';
      pen.fillText(label(x), share * this.width, this.height + 13);
      pen.textAlign = 'right';
      pen.fillText(label(y), -6, (1 - share) * this.height);
    }
  }

  trace(values: number[], colour: string): void {
    const {
      pen,
      width,
      height,
      y: [low, high],
    } = this;
    pen.beginPath();
    values.forEach((value, index) =>
      pen.lineTo((width * index) / values.length, (height * (high - Math.max(value, low))) / (high - low)),
    );
    pen.strokeStyle = colour;
    pen.stroke();
  }

  image(pixels: ImageData): void {
    const source = new OffscreenCanvas(pixels.width, pixels.height);
    source.getContext('2d')?.putImageData(pixels, 0, 0);
    this.pen.drawImage(source, 0, 0, this.width, this.height);
  }
}

/** Each pixel is the strongest of the shown channels, from the floor (dark) to full scale (bright). */
function spectrogram(channels: Channel[], bins: number, { floor_dbfs, gamma }: DisplaySettings): ImageData {
  const pixels = new ImageData(bins, SPECTROGRAM_ROWS);
  const { data } = pixels;
  spectra.forEach((spectrum, row) => {
    for (let bin = 0, at = 4 * row * bins; bin < bins; bin++) {
      let dbfs = floor_dbfs;
      for (const channel of channels) dbfs = Math.max(dbfs, spectrum[channel][bin] ?? dbfs);
      const level = (1 - dbfs / floor_dbfs) ** gamma;
      data[at++] = 20 + 470 * (level - 0.25);
      data[at++] = 10 + 245 * level ** 2;
      data[at++] = 40 + 440 * level * (1 - level);
      data[at++] = 255;
    }
  });
  return pixels;
}

function draw(): void {
  const { sampling, display, capture, capture_error } = state;
  const { sample_rate = 1, fft_length = 0, bin_count = 1, bin_spacing_hz = 0, adc_bits = 1 } = sampling ?? {};
  const channels = (['channel1', 'channel2'] as const).filter((channel) => display?.[channel]);
  const frame = capture ? `frame ${capture.frame}` : (capture_error ?? 'nothing captured yet');
  const fullScale = 2 ** (adc_bits - 1);
  const scope = new Graph(
    'scope',
    `Scope, ADC codes against ms: ${frame}`,
    [0, (1000 * fft_length) / sample_rate],
    [-fullScale, fullScale],
  );
  const band: Range = [0, sample_rate / 2000];
  if (capture) for (const channel of channels) scope.trace(capture.samples[channel], COLOURS[channel]);

  if (display?.mode === 'spectrogram') {
    const caption = `Spectrogram, frames ago against kHz: floor ${display.floor_dbfs} dBFS, gamma ${display.gamma.toFixed(2)}`;
    return new Graph('spectrum', caption, band, [SPECTROGRAM_ROWS, 0]).image(
      spectrogram(channels, bin_count, display),
    );
  }
  const levels = channels[0] && capture?.spectrum[channels[0]];
  const peak = levels && Math.max(...levels);
  const found =
    levels && peak !== undefined
      ? `: peak ${peak.toFixed(1)} dBFS at ${(levels.indexOf(peak) * bin_spacing_hz).toFixed(0)} Hz`
      : '';
  const spectrum = new Graph('spectrum', `Spectrum, dBFS against kHz${found}`, band, [LOWEST_DBFS, 0]);
  if (capture) for (const channel of channels) spectrum.trace(capture.spectrum[channel], COLOURS[channel]);
}

FrontPanelPage.onState((latest: State) => {
  const { capture } = latest;
  if (capture && capture.captured_at !== state.capture?.captured_at)
    spectra = [capture.spectrum, ...spectra.slice(0, SPECTROGRAM_ROWS - 1)];
  state = latest;
  draw();
});
addEventListener('resize', draw);
