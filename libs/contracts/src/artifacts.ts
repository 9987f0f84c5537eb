import { z } from 'zod';
import { textSchema } from './names.js';

/** Samples are little-endian, with their channels interleaved. */
export const SAMPLE_ARRAYS = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  f32: Float32Array,
  f64: Float64Array,
} as const;

export type SampleFormat = keyof typeof SAMPLE_ARRAYS;

export const sampleFormatSchema = z.enum(Object.keys(SAMPLE_ARRAYS) as SampleFormat[]);

export const sha256Schema = z
  .string()
  .regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 hash in 64 lower-case hex digits');

/** How to read an artifact's bytes. */
export const artifactDescriptionSchema = z.strictObject({
  name: textSchema(200).min(1).default('data'),
  format: z.enum(['bytes', 'text', 'json', 'rows', ...sampleFormatSchema.options]).default('bytes'),
  channels: z.array(textSchema(64)).min(1).max(64).optional(),
  sampleRate: z.number().positive().optional(),
  unit: textSchema(32).optional(),
});

export type ArtifactDescription = z.output<typeof artifactDescriptionSchema>;

/** What a tool returns in place of the data. */
export interface ArtifactReference {
  artifact_id: string;
  name: string;
  bytes: number;
  sha256: string;
}

/** The size of one sample of every channel. */
export function frameBytes({ format, channels }: ArtifactDescription): number {
  const samples = sampleFormatSchema.safeParse(format).data;
  return samples ? SAMPLE_ARRAYS[samples].BYTES_PER_ELEMENT * (channels?.length ?? 1) : 1;
}
