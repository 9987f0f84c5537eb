import { text } from 'node:stream/consumers';
import { frameBytes, SAMPLE_ARRAYS, type SampleFormat } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import type { FoundArtifact } from './artifact-access.js';
import type { ArtifactFiles } from './artifact-files.js';
import { jsonPart } from './json-part.js';

/** Small enough that working through one holds up no call. */
const VALUES_PER_BLOCK = 16_384;
const PARSED_BYTES = 32 * 2 ** 20;

/** Numbers on one or more channels. A sample is one value of each. */
export interface Series {
  channels: string[];
  samples: number;
  sampleRate?: number;
  unit?: string;
  /** How a value is written out, where not as it is. */
  shown?: (value: number) => number;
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
  if (path !== undefined && format !== 'json' && format !== 'rows')
    throw invalid('"path" picks a part of JSON, and this is not');
  if (format !== 'json' && format !== 'rows' && format !== 'text')
    return samplesOf(files, artifact, format === 'bytes' ? 'u8' : format);
  if (artifact.bytes > PARSED_BYTES)
    throw invalid(`Text of over ${PARSED_BYTES} bytes can only be downloaded`);
  if (format === 'text' || (format === 'rows' && !path)) return text(files.read(artifact));
  const numbers = await jsonPart({
    file: files.pathOf(artifact.sha256),
    bytes: artifact.bytes,
    isRows: format === 'rows',
    path: path ?? '',
  });
  if (typeof numbers === 'string') return numbers;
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
    shown: format === 'f32' ? shortestSingle : undefined,
    async *blocks(from, until) {
      for await (const chunk of files.read(artifact, from * size, until * size, blockBytes))
        yield new SAMPLE_ARRAYS[format](chunk.buffer as ArrayBuffer);
    },
  };
}

/** 3.3 rather than 3.299999952316284: the shortest decimal that is the same f32. */
function shortestSingle(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

function invalid(problem: string): BenchgateError {
  return new BenchgateError('invalid_arguments', `${problem}.`);
}
