import { parse } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '#contracts/limits';
import { Flaw } from '#rules/flaw';
import { truthOf } from '#rules/typed-arguments';
import { placeholdersOf } from '../codec/template.js';
import { flag, listOf, pattern, section, text, wholeNumber } from './fields.js';
import type { Profile, Settings } from './profile.js';
import { readTemplate } from './read-template.js';
import { snakeCase } from './scalars.js';

const instrumentSection = section({
  manufacturer: text.trim().default(''),
  model: text.trim().default(''),
  class: text.optional(),
  instrument_class: text.default(''),
  description: text.trim().default(''),
  tested_against: text.trim().optional(),
});
const identitySection = section(
  { query: text.default('*IDN?'), pattern: pattern.optional(), patterns: listOf(pattern).default([]) },
  ['pattern', 'patterns'],
);
const settingsSection = section(
  {
    timeout_ms: wholeNumber(1, LIMITS.maxToolTimeoutMs).default(5000),
    // In single quotes, YAML leaves `\n` as two characters.
    terminator: text
      .transform((written) => written.replaceAll('\\r', '\r').replaceAll('\\n', '\n') || '\n')
      .pipe(z.string().regex(/^\p{Cc}{1,2}$/u, 'it must be control characters, such as "\\n" or "\\r\\n"'))
      .default('\n'),
    opc_query: flag.default(false),
    error_query: text.optional(),
    init_commands: listOf(text).default([]),
    cleanup_commands: listOf(text).default([]),
  },
  ['init_commands', 'cleanup_commands'],
);

export function readInstrument(
  value: unknown,
  fileName: string,
): Pick<Profile, 'key' | 'manufacturer' | 'model' | 'class' | 'description' | 'testedAgainst'> {
  const { manufacturer, model, description, ...written } = instrumentSection(value);
  // In lower case first, so that LeCroy stays one word.
  const key = snakeCase((`${manufacturer} ${model}`.trim() || parse(fileName).name).toLowerCase());
  if (!key) throw new Flaw([], 'it needs a manufacturer or a model in Latin letters or digits');
  return {
    key,
    manufacturer,
    model,
    class: snakeCase(written.class ?? written.instrument_class),
    description,
    ...(written.tested_against && { testedAgainst: written.tested_against }),
  };
}

export function readIdentity(value: unknown): Profile['identity'] {
  const { query, pattern, patterns } = identitySection(value);
  // An empty pattern would match every instrument.
  const given = [...patterns, pattern ?? ''].filter((candidate) => candidate !== '');
  return { query: readMessage(query || '*IDN?', 'query'), patterns: [...new Set(given)] };
}

export function readSettings(value: unknown): Settings {
  const written = settingsSection(value);
  const settings: Settings = {
    timeoutMs: written.timeout_ms,
    terminator: written.terminator,
    opcQuery: written.opc_query,
    initCommands: written.init_commands.map((item, index) => readMessage(item, 'init_commands', index)),
    cleanupCommands: written.cleanup_commands.map((item, index) =>
      readMessage(item, 'cleanup_commands', index),
    ),
  };
  if (written.error_query !== undefined) {
    const isOn = truthOf(written.error_query);
    if (isOn) throw new Flaw(['error_query'], 'it must be the query, or false');
    settings.errorQuery = isOn ?? readMessage(written.error_query, 'error_query');
  }
  return settings;
}

function readMessage(written: string, ...path: PropertyKey[]): string {
  const message = readTemplate(written, path);
  const [placeholder] = placeholdersOf(message);
  if (placeholder) throw new Flaw(path, `nothing can fill {${placeholder}} here`);
  return message;
}
