import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { sampleFormatSchema } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { ArtifactFiles } from '../artifacts/artifact-files.js';
import { colourOf, plot, PLOT_COLUMNS } from '../artifacts/plot.js';
import { contentOf, type Series } from '../artifacts/series.js';
import { statisticsOf } from '../artifacts/statistics.js';
import type { Caller } from '../identity/caller.js';
import { flagSchema, idSchema, operation, type Feature } from './operation.js';

/** Both keep an answer small, since it is never summarised as other large results are. */
const MOST_VALUES = 1000;
const MOST_CHARACTERS = 12_000;
const VALUES_BY_DEFAULT = 100;

export const readingSchema = z.strictObject({
  artifact_id: idSchema,
  path: z
    .string()
    .max(1000)
    .optional()
    .describe(
      'For JSON: the part to read, such as "spectrum" or "runs.0.values". For a script\'s records: a column.',
    ),
  as: sampleFormatSchema.optional().describe('Read the bytes as little-endian samples of this type.'),
});

const rangeSchema = readingSchema.extend({
  offset: z.coerce
    .number()
    .int()
    .min(0)
    .default(0)
    .describe('The first sample, or of text the first character.'),
  count: z.coerce.number().int().min(1).optional().describe('How many. Default: all from there on.'),
});

const inputSchema = rangeSchema.extend({
  stats: flagSchema.describe('Give the minimum, maximum, mean, RMS and standard deviation of the range.'),
  plot: flagSchema.describe('Give a picture of the range.'),
});

const measure = z.number().nullable();

const outputSchema = z.object({
  name: z.string(),
  total: z.number().describe('Samples, or characters of text.'),
  offset: z.number(),
  count: z.number().describe('The size of the range. Fewer values or characters may be shown.'),
  next_offset: z.number().optional().describe('Where to go on, if not all of the range is shown.'),
  text: z.string().optional(),
  sampleRate: z.number().optional(),
  unit: z.string().optional(),
  channels: z
    .array(
      z.object({
        name: z.string(),
        values: z.array(measure).optional().describe('NaN and the infinities are null.'),
        stats: z
          .object({
            min: measure,
            minAt: measure,
            max: measure,
            maxAt: measure,
            mean: measure,
            rms: measure,
            standardDeviation: measure,
            notFinite: z.number(),
          })
          .optional(),
        colour: z.string().optional(),
      }),
    )
    .optional(),
  xAxis: z.enum(['seconds', 'samples']).optional(),
  png: z.string().optional().describe('In base64. MCP sends it as an image.'),
});

const envelopeSchema = z.object({
  offset: z.number(),
  count: z.number(),
  channels: z.array(z.object({ name: z.string(), lows: z.array(measure), highs: z.array(measure) })),
});

type Input = z.output<typeof inputSchema>;
type Excerpt = Partial<z.input<typeof outputSchema>>;

interface Range {
  name: string;
  content: Series | string;
  total: number;
  offset: number;
  until: number;
}

@Injectable()
export class ArtifactReading implements Feature {
  readonly operations = [
    operation({
      name: 'read_artifact',
      description:
        'Look into a stored capture or large result: a range of its values or text, or with "stats" or "plot" a summary of any range, however long.',
      permission: 'user',
      route: 'GET /artifacts/:artifact_id',
      tool: true,
      basic: true,
      input: inputSchema,
      output: outputSchema,
      run: async (caller, input) => {
        const { name, content, total, offset, until } = await this.rangeOf(caller, input);
        const excerpt =
          typeof content === 'string'
            ? textOf(content, input, until)
            : await numbersOf(content, input, until);
        return { name, total, offset, count: until - offset, ...excerpt };
      },
    }),
    operation({
      name: 'get_artifact_envelope',
      description:
        'Reduce a range of samples, however long, to the extremes of equal stretches. A plot of those keeps every spike.',
      permission: 'user',
      route: 'GET /artifacts/:artifact_id/envelope',
      input: rangeSchema,
      output: envelopeSchema,
      run: async (caller, input) => {
        const { content, offset, until } = await this.rangeOf(caller, input);
        if (typeof content === 'string')
          throw new BenchgateError(
            'invalid_arguments',
            'An envelope needs numbers. In JSON, "path" picks a list of them.',
          );
        const statistics = await statisticsOf(content, offset, until, PLOT_COLUMNS);
        const channels = statistics.map(({ lows, highs }, index) => ({
          name: String(content.channels[index]),
          lows: Array.from(lows, finite),
          highs: Array.from(highs, finite),
        }));
        return { offset, count: until - offset, channels };
      },
    }),
  ];

  constructor(
    private readonly access: ArtifactAccess,
    private readonly files: ArtifactFiles,
  ) {}

  private async rangeOf(caller: Caller, input: z.output<typeof rangeSchema>): Promise<Range> {
    const artifact = await this.access.findStored(caller, { id: input.artifact_id });
    const content = await contentOf(this.files, artifact, input);
    const total = typeof content === 'string' ? content.length : content.samples;
    const { offset, count = total } = input;
    if (offset > 0 && offset >= total)
      throw new BenchgateError('invalid_arguments', `"offset" is past the end: there are ${total}.`);
    return {
      name: artifact.description.name,
      content,
      total,
      offset,
      until: Math.min(total, offset + count),
    };
  }
}

function textOf(text: string, { offset, stats, plot: wantsPlot }: Input, until: number): Excerpt {
  if (stats || wantsPlot)
    throw new BenchgateError(
      'invalid_arguments',
      '"stats" and "plot" need numbers. In JSON, "path" picks a list of them.',
    );
  const end = Math.min(until, offset + MOST_CHARACTERS);
  return { text: text.slice(offset, end), next_offset: end < until ? end : undefined };
}

async function numbersOf(series: Series, input: Input, until: number): Promise<Excerpt> {
  const { sampleRate, unit } = series;
  return {
    sampleRate,
    unit,
    ...(await (input.stats || input.plot ? summaryOf : valuesOf)(series, input, until)),
  };
}

async function valuesOf(series: Series, { offset, count }: Input, until: number): Promise<Excerpt> {
  const width = series.channels.length;
  const end = Math.min(until, offset + Math.floor((count ? MOST_VALUES : VALUES_BY_DEFAULT) / width));
  const values = (await Array.fromAsync(series.blocks(offset, end))).flatMap((block) =>
    Array.from(block, (value) => finite(series.shown?.(value) ?? value)),
  );
  return {
    channels: series.channels.map((name, channel) => ({
      name,
      values: values.filter((_, index) => index % width === channel),
    })),
    next_offset: end < until ? end : undefined,
  };
}

async function summaryOf(series: Series, input: Input, until: number): Promise<Excerpt> {
  const statistics = await statisticsOf(series, input.offset, until, PLOT_COLUMNS);
  const channels = statistics.map(
    ({ count, notFinite, min, minAt, max, maxAt, mean, rms, standardDeviation }, index) => ({
      name: String(series.channels[index]),
      stats: {
        min: finite(min),
        minAt: count > 0 ? minAt : null,
        max: finite(max),
        maxAt: count > 0 ? maxAt : null,
        mean: finite(mean),
        rms: finite(rms),
        standardDeviation: finite(standardDeviation),
        notFinite,
      },
      colour: input.plot ? colourOf(index) : undefined,
    }),
  );
  if (!input.plot) return { channels };
  const png = Buffer.from(plot(statistics, series.sampleRate)).toString('base64');
  return { channels, png, xAxis: series.sampleRate ? 'seconds' : 'samples' };
}

function finite(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}
