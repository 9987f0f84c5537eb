import { z } from 'zod';

export const SEND_SCPI = 'send_scpi';
export const START_SWEEP = 'start_sweep';
export const START_STREAM = 'start_stream';
export const EXECUTE_SEQUENCE = 'execute_sequence';
/** Asks an instrument who it is. Every instrument has it, unlisted. */
export const CHECK_IDENTITY = 'check_identity';

/** The tool that reads a property. */
export const getterOf = (command: string): string => `get_${command}`;
/** The tool that runs one of a profile's sequences. */
export const toolOfSequence = (name: string): string => `sequence_${name}`;

export const PROFILE_ORIGINS = ['built-in', 'approved', 'bench'] as const;
export type ProfileOrigin = (typeof PROFILE_ORIGINS)[number];

export const instrumentSchema = z.object({
  address: z.string(),
  /** Its last answer to the identity query; empty if it has never answered. */
  identity: z.string(),
  manufacturer: z.string(),
  model: z.string(),
  class: z.string(),
  profile: z
    .object({ sha256: z.string(), origin: z.enum(PROFILE_ORIGINS), testedAgainst: z.string().optional() })
    .optional(),
  /** The bench's, in words. */
  limits: z.array(z.string()),
});
export type InstrumentDescriptor = z.output<typeof instrumentSchema>;

/** What an instrument's tool says of itself, beyond what any tool does. */
export const instrumentToolSchema = z
  .object({
    /** What it does to a source's output: always the same, or on for any value of an argument but these. */
    switches: z.union([z.enum(['on', 'off']), z.object({ argument: z.string(), off: z.array(z.unknown()) })]),
    /** Why every call of it is refused on this bench. */
    refusal: z.string(),
    /** It is a query, whatever its risk. */
    reading: z.object({ unit: z.string().optional(), streamable: z.boolean(), waveform: z.boolean() }),
    /** start_sweep can move `argument`, whose value the tool `read` gives. */
    sweep: z.object({
      argument: z.string(),
      read: z.string().optional(),
      /** Present if the instrument ramps by itself; `start` takes `sweep_rate` too. Otherwise the edge calls the tool again and again. */
      ramp: z
        .object({
          start: z.string(),
          check: z.string(),
          stop: z.string(),
          pollMs: z.number(),
          inputSchema: z.record(z.string(), z.unknown()),
        })
        .optional(),
      /** It cannot be called directly. */
      required: z.boolean(),
    }),
    /** It is a profile's sequence, and runs as a job. In `args`, `{name}` is an argument or a capture. */
    sequence: z.object({
      steps: z.array(
        z.object({
          tool: z.string(),
          args: z.record(z.string(), z.string()),
          capture: z.string().optional(),
        }),
      ),
      returns: z.string().optional(),
    }),
  })
  .partial();
export type InstrumentTool = z.output<typeof instrumentToolSchema>;

/** The arguments of the call that has an edge run a sweep, a stream or a profile's sequence. */
export interface InstrumentRun {
  device: string;
  serial: string;
  tool: string;
  args: Record<string, unknown>;
  timeoutMs: number;
  /** The token's calls a second, if it has a rate. */
  rate?: number;
}

/** The target is among `args`. */
export interface SweepRun extends InstrumentRun {
  sweepRate: number;
}

export interface StreamRun extends InstrumentRun {
  intervalMs: number;
  durationMs: number;
}
