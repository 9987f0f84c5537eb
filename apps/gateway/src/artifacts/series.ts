import { buffer } from 'node:stream/consumers';
import { frameBytes, SAMPLE_ARRAYS, type SampleFormat } from '#contracts/artifacts';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { FoundArtifact } from './artifact-access.js';
import type { ArtifactFiles } from './artifact-files.js';

/** Small enough that working through one holds up no call. */
const VALUES_PER_BLOCK = 16_384;
const PARSED_BYTES = 32 * 2 ** 20;

/** Numbers on one or more channels. A sample is one value of each. */
export interface Series {
  channels: string[];
  samples: number;
  sampleRate?: number;
  unit?: string;
  /** Whole samples, with their channels interleaved. */
  blocks(from: number, until: number): AsyncIterable<ArrayLike<number>> | Iterable<ArrayLike<number>>;
}

export interface Reading {
  /** The samples' format, in place of the artifact's own. */
  as?: SampleFormat;
  /** Keys and indexes into JSON, with dots between. */
  path?: string;
}

/** What an artifact holds: numbers, or else text. */
export async function contentOf(
  files: ArtifactFiles,
  artifact: FoundArtifact,
  { as, path }: Reading,
): Promise<Series | string> {
  const format = as ?? artifact.description.format;
  if (path !== undefined && format !== 'json') throw invalid('"path" picks a part of JSON, and this is not');
  if (format !== 'json' && format !== 'text')
    return samplesOf(files, artifact, format === 'bytes' ? 'u8' : format);
  if (artifact.bytes > PARSED_BYTES)
    throw invalid(`Text of over ${PARSED_BYTES} bytes can only be downloaded`);
  const text = (await buffer(files.read(artifact))).toString();
  if (format === 'text') return text;
  const value = partOf(text, path);
  if (typeof value === 'string') return value;
  if (
    !Array.isArray(value) ||
    value.length === 0 ||
    !value.every((item) => item === null || typeof item === 'number')
  )
    return JSON.stringify(value);
  const numbers = Float64Array.from(value, (item: number | null) => item ?? NaN);
  return {
    channels: ['value'],
    samples: numbers.length,
    *blocks(from, until) {
      for (let at = from; at < until; at += VALUES_PER_BLOCK)
        yield numbers.subarray(at, Math.min(until, at + VALUES_PER_BLOCK));
    },
  };
}

function samplesOf(files: ArtifactFiles, artifact: FoundArtifact, format: SampleFormat): Series {
  const { channels = ['value'], sampleRate, unit } = artifact.description;
  const size = frameBytes({ ...artifact.description, format });
  if (artifact.bytes % size !== 0)
    throw invalid(`${artifact.bytes} bytes are no whole number of ${format} samples`);
  const blockBytes = size * Math.ceil(VALUES_PER_BLOCK / channels.length);
  return {
    channels,
    samples: artifact.bytes / size,
    sampleRate,
    unit,
    async *blocks(from, until) {
      for await (const chunk of files.read(artifact, from * size, until * size, blockBytes))
        yield new SAMPLE_ARRAYS[format](chunk.buffer as ArrayBuffer);
    },
  };
}

function partOf(text: string, path = ''): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw invalid(`The artifact is not the JSON that it claims to be (${messageOf(error)})`);
  }
  for (const key of path ? path.split('.') : []) {
    const parent = typeof value === 'object' && value !== null ? value : {};
    if (!Object.hasOwn(parent, key))
      throw invalid(
        `"path" leads to no ${JSON.stringify(key)}; there is ${Object.keys(parent).slice(0, 20).join(', ').slice(0, 500) || 'nothing'} there`,
      );
    value = Reflect.get(parent, key);
  }
  return value;
}

function invalid(problem: string): BenchgateError {
  return new BenchgateError('invalid_arguments', `${problem}.`);
}
