/** A profile as it is used, whatever spelling its file has. */
export interface Profile {
  /** `manufacturer_model` in lower snake case. It is the kind of the instruments that it matches. */
  key: string;
  /** Of its text, without a byte-order mark and with plain line ends. */
  sha256: string;
  manufacturer: string;
  model: string;
  /** Such as `smu` or `power_supply`, in lower snake case; may be empty. */
  class: string;
  description: string;
  testedAgainst?: string;
  identity: { query: string; patterns: string[] };
  settings: Settings;
  commands: Command[];
  sequences: ProfileSequence[];
  /** What was left out, each as `file:line: cause`. */
  remarks: string[];
  /** Whether any remark is of a mistake in the file, and not of something that is not supported. */
  hasMistakes?: boolean;
}

export interface Settings {
  timeoutMs: number;
  terminator: string;
  opcQuery: boolean;
  /** Absent to find out by asking; false for an instrument that has no error queue. */
  errorQuery?: string | false;
  initCommands: string[];
  cleanupCommands: string[];
}

/** SCPI with `{name}` placeholders, and without a manual's optional nodes. */
export type Template = string;

/** A query has `read`, a write has `write`, and a property has one or both. */
export interface Command {
  /** In lower snake case. */
  name: string;
  description: string;
  isProperty: boolean;
  write?: Template;
  read?: Template;
  /** Each placeholder of its templates is here, but for a sweep's `value` and `sweep_rate`. */
  params: Parameters;
  returns: Returns;
  isDangerous: boolean;
  streamable: boolean;
  /** False keeps it out of the tool list. It can still be found and called. */
  listed: boolean;
  requiresSweep: boolean;
  sweep?: Sweep;
}

export type Parameters = ReadonlyMap<string, Parameter>;

export interface Parameter {
  type: 'string' | 'float' | 'int' | 'enum' | 'bool';
  description: string;
  unit?: string;
  min?: number;
  max?: number;
  /** Of the type that a caller gives. */
  default?: string | number | boolean;
  /** What a caller gives, as text, and what goes on the wire for it. An enum always has them, and a string never. */
  choices?: ReadonlyMap<string, string>;
}

export type Returns = TextReturns | WaveformReturns;

export interface TextReturns {
  type: 'string' | 'float' | 'int' | 'bool' | 'array';
  unit?: string;
  elementType: 'string' | 'float' | 'int' | 'bool';
  separator: string;
  fields?: { name: string; type: TextReturns['elementType']; unit?: string }[];
  parser?:
    | { type: 'regex'; pattern: string; group: number }
    | { type: 'strip'; prefix: string; suffix: string }
    | { type: 'split'; delimiter: string; index: number };
}

/** A `binary` or `vector` return, or a `waveform_assembly`. The command's `read` fetches the data. */
export interface WaveformReturns {
  type: 'waveform';
  /** Written first, to choose the channel and the format. */
  setup: Template[];
  /** `bytes` is a block that holds no samples, such as a screenshot. */
  samples: 'bytes' | 'ascii' | 'uint8' | 'int8' | 'uint16' | 'int16' | 'float32' | 'float64';
  separator: string;
  bigEndian: boolean;
  preamble?: { query: Template; positions: Partial<Record<Scale, number>> };
  xStartQuery?: Template;
  xIncrementQuery?: Template;
  xName?: string;
  xUnit?: string;
  unit?: string;
}

export type Scale = 'x_increment' | 'x_start' | 'x_reference' | 'y_scale' | 'y_offset' | 'y_reference';

/** A ramp that the instrument makes by itself. */
export interface Sweep {
  /** It uses `{value}` and `{sweep_rate}`. */
  command: Template;
  /** With the range that the profile gives each, if it does. */
  value: Parameter;
  rate: Parameter;
  checkCommand: Template;
  idlePattern: string;
  stopCommand: Template;
  pollIntervalMs: number;
}

export interface ProfileSequence {
  name: string;
  description: string;
  params: Parameters;
  steps: SequenceStep[];
  /** The name of a capture. */
  returns?: string;
}

/** Every placeholder is a parameter of the sequence or an earlier capture, and every command is in the profile. */
export type SequenceStep = { capture?: string } & (
  { command: string; args: Record<string, string> } | { scpi: Template }
);
