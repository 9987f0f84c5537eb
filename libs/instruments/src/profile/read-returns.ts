import { z } from 'zod';
import { Flaw, within } from '#rules/flaw';
import { flag, listOf, oneOf, pattern, section, text, wholeNumber } from './fields.js';
import { compiledPattern } from './pattern.js';
import type { Returns, Template, TextReturns, WaveformReturns } from './profile.js';
import { readTemplate } from './read-template.js';

/** The template of another command, if the text names one. */
export type Sibling = (name: string, side: 'read' | 'write') => Template | undefined;

const MOST_POSITIONS = 10_000;
const ELEMENT_TYPES = ['string', 'float', 'int', 'bool'] as const;
const separator = text.min(1, 'it is empty').default(',');
const position = wholeNumber(0, MOST_POSITIONS).optional();

const returnsSection = section({
  type: oneOf(...ELEMENT_TYPES, 'array', 'binary', 'vector').default('string'),
  unit: text.optional(),
  element_type: oneOf(...ELEMENT_TYPES).default('float'),
  separator,
  fields: listOf(z.unknown()).optional(),
  parser: z.unknown().optional(),
  format: text.default(''),
  binary: z.unknown().optional(),
  x_name: text.optional(),
  x_unit: text.optional(),
  y_unit: text.optional(),
  x_start_query: text.optional(),
  x_increment_query: text.optional(),
});
const fieldSection = section({ name: text, type: oneOf(...ELEMENT_TYPES).optional(), unit: text.optional() });
const parserSection = section({
  type: oneOf('regex', 'strip', 'split').default('regex'),
  pattern: pattern.optional(),
  group: wholeNumber(0, MOST_POSITIONS).default(0),
  prefix: text.default(''),
  suffix: text.default(''),
  delimiter: separator,
  index: wholeNumber(-MOST_POSITIONS, MOST_POSITIONS).default(0),
});
const binarySection = section({
  dtype: oneOf('uint8', 'int8', 'uint16', 'int16', 'float32', 'float64').default('uint8'),
  byte_order: oneOf('little', 'big').default('little'),
  preamble_command: text.optional(),
  preamble_map: z.unknown().optional(),
  source_command: text.optional(),
});
const positionsSection = section({
  x_increment: position,
  x_start: position,
  x_reference: position,
  y_scale: position,
  y_offset: position,
  y_reference: position,
});
const assemblySection = section({
  source_command: text.default(':WAVeform:SOURce {channel}'),
  format_command: text.default(':WAVeform:FORMat BYTE'),
  preamble_query: text.default(':WAVeform:PREamble?'),
  data_query: text.default(':WAVeform:DATA?'),
  data_format: oneOf('byte', 'word', 'float32').default('byte'),
  big_endian: flag.default(false),
  x_unit: text.default('s'),
  y_unit: text.default('V'),
});

const ASSEMBLY_SAMPLES = { byte: 'uint8', word: 'int16', float32: 'float32' } as const;
const ASSEMBLY_POSITIONS = {
  x_increment: 4,
  x_start: 5,
  x_reference: 6,
  y_scale: 7,
  y_offset: 8,
  y_reference: 9,
};

type Written = ReturnType<typeof returnsSection>;

export function readReturns(value: unknown, sibling: Sibling): Returns {
  const written = returnsSection(typeof value === 'string' ? { type: value } : value);
  const { type, unit, fields, parser } = written;
  if (type === 'binary' || type === 'vector') return readWaveform(written, sibling);
  if (written.binary !== undefined) throw new Flaw(['binary'], 'it needs type binary');

  const returns: TextReturns = { type, elementType: written.element_type, separator: written.separator };
  if (unit) returns.unit = unit;
  if (parser !== undefined) returns.parser = within(['parser'], () => readParser(parser));
  if (fields?.length) {
    returns.fields = fields.map((item, index) => {
      const field = within(['fields', index], () =>
        fieldSection(typeof item === 'string' ? { name: item } : item),
      );
      return { ...field, type: field.type ?? (type === 'array' ? written.element_type : type) };
    });
    if (new Set(returns.fields.map(({ name }) => name)).size < fields.length) {
      throw new Flaw(['fields'], 'two fields have the same name');
    }
  }
  return returns;
}

/** A `waveform_assembly` brings its own query. */
export function readAssembly(value: unknown): { read: Template; returns: WaveformReturns } {
  const written = assemblySection(value);
  const template = (key: `${'source' | 'format'}_command` | `${'preamble' | 'data'}_query`): Template =>
    readTemplate(written[key], [key]);
  return {
    read: template('data_query'),
    returns: {
      type: 'waveform',
      setup: (['source_command', 'format_command'] as const).filter((key) => written[key]).map(template),
      samples: ASSEMBLY_SAMPLES[written.data_format],
      separator: ',',
      bigEndian: written.big_endian,
      preamble: { query: template('preamble_query'), positions: ASSEMBLY_POSITIONS },
      xName: 'Time',
      xUnit: written.x_unit,
      unit: written.y_unit,
    },
  };
}

function readParser(value: unknown): TextReturns['parser'] {
  const { type, pattern, group, prefix, suffix, delimiter, index } = parserSection(value);
  if (type === 'strip') return { type, prefix, suffix };
  if (type === 'split') return { type, delimiter, index };
  if (!pattern) throw new Flaw(['pattern'], 'it is missing');
  if (group > compiledPattern(pattern).groupCount())
    throw new Flaw(['group'], 'the pattern has no such group');
  return { type, pattern, group };
}

function readWaveform(written: Written, sibling: Sibling): WaveformReturns {
  const query = (key: 'x_start_query' | 'x_increment_query'): Template | undefined =>
    written[key] ? readTemplate(written[key], [key]) : undefined;
  const format = written.format.toLowerCase();
  const returns: WaveformReturns = {
    type: 'waveform',
    setup: [],
    samples: samplesOf(written, format),
    separator: written.separator,
    bigEndian: format.includes('big_endian'),
    xStartQuery: query('x_start_query'),
    xIncrementQuery: query('x_increment_query'),
    xName: written.x_name,
    xUnit: written.x_unit,
    unit: written.unit ?? written.y_unit,
  };
  if (written.binary === undefined) return returns;
  const binary = within(['binary'], () => readBinary(written.binary, sibling));
  return { ...returns, ...binary, ...(returns.samples === 'ascii' && { samples: 'ascii' }) };
}

/** A vector names its samples in its format, as in `ieee_binary_float32_big_endian`. */
function samplesOf({ type, unit, x_unit }: Written, format: string): WaveformReturns['samples'] {
  if (format === 'ascii') return 'ascii';
  if (type === 'binary') return (unit ?? x_unit) ? 'uint8' : 'bytes';
  return (
    (['float32', 'uint16', 'int16', 'uint8', 'int8'] as const).find((name) => format.includes(name)) ??
    'float64'
  );
}

function readBinary(value: unknown, sibling: Sibling): Partial<WaveformReturns> {
  const written = binarySection(value);
  const template = (
    key: 'preamble_command' | 'source_command',
    side: 'read' | 'write',
  ): Template | undefined => {
    const command = written[key];
    return command && within([key], () => sibling(command, side) ?? readTemplate(command, []));
  };
  const source = template('source_command', 'write');
  const query = template('preamble_command', 'read');
  if (written.preamble_map !== undefined && !query)
    throw new Flaw(['preamble_map'], 'it needs a preamble_command');
  const positions = within(['preamble_map'], () => positionsSection(written.preamble_map));
  return {
    setup: source ? [source] : [],
    samples: written.dtype,
    bigEndian: written.byte_order === 'big',
    preamble: query ? { query, positions } : undefined,
  };
}
