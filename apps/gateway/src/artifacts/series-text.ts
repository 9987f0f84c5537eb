import { spreadsheetCsv } from '#contracts/csv';
import type { Series } from './series.js';

/** A channel's name is a device's text, and never becomes a formula. */
export async function* seriesAsCsv(series: Series): AsyncGenerator<string> {
  const { channels, sampleRate, unit } = series;
  const headings = [
    sampleRate ? 'time (s)' : 'sample',
    ...channels.map((name) => (unit ? `${name} (${unit})` : name)),
  ];
  yield spreadsheetCsv([headings], { bom: true });
  yield* rows(series, (values, sample) => `${sample / (sampleRate ?? 1)},${values}\r\n`, String);
}

/** With several channels, each sample is a list. NaN and the infinities are null. */
export async function* seriesAsJson(series: Series): AsyncGenerator<string> {
  const { channels, sampleRate, unit } = series;
  const [open, close] = channels.length > 1 ? ['[', ']'] : ['', ''];
  yield `${JSON.stringify({ channels, sampleRate, unit }).slice(0, -1)},"values":[`;
  yield* rows(
    series,
    (values, sample) => `${sample > 0 ? ',' : ''}${open}${values}${close}`,
    (value) => (Number.isFinite(value) ? String(value) : 'null'),
  );
  yield ']}\n';
}

async function* rows(
  series: Series,
  row: (values: string, sample: number) => string,
  cell: (value: number) => string,
): AsyncGenerator<string> {
  const {
    shown = Number,
    channels: { length: width },
  } = series;
  let sample = 0;
  for await (const block of series.blocks(0, series.samples)) {
    let text = '';
    for (let first = 0; first < block.length; first += width) {
      let values = cell(shown(Number(block[first])));
      for (let channel = 1; channel < width; channel++)
        values += `,${cell(shown(Number(block[first + channel])))}`;
      text += row(values, sample++);
    }
    yield text;
  }
}
