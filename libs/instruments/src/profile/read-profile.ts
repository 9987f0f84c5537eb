import { hash } from 'node:crypto';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { readConfigFile } from '#rules/config-file';
import { Flaw, within, type Path } from '#rules/flaw';
import { parseTextYaml } from '#rules/text-yaml';
import { mapping, SAFETY_FLAGS, section, text } from './fields.js';
import { keyMeant } from './keys.js';
import type { Command, Profile, ProfileSequence } from './profile.js';
import { readCommand } from './read-command.js';
import { readIdentity, readInstrument, readSettings } from './read-header.js';
import { readSequence, type CommandNamed } from './read-sequence.js';
import { numberOf, snakeCase } from './scalars.js';
import { ToolNames } from './tool-names.js';

const formatSection = section({ schema_version: text.default('1'), protocol: text.default('scpi') }, []);
const fileSection = section(
  {
    instrument: z.unknown().optional(),
    identity: z.unknown().optional(),
    settings: z.unknown().optional(),
    commands: mapping.optional(),
    sequences: mapping.optional(),
  },
  ['instrument', 'identity', 'settings', 'commands', 'sequences', ...SAFETY_FLAGS],
);

export async function readProfile(path: string): Promise<Profile> {
  return parseProfile(await readConfigFile(path), path);
}

/**
 * Reads galois-edge's version 1 format. Throws `invalid_config` for a text that cannot be a profile.
 * A command or sequence that cannot be used is left out, with a remark.
 */
export function parseProfile(text: string, fileName: string): Profile {
  // As in PyYAML.
  const {
    text: plain,
    content,
    lineOf,
  } = parseTextYaml(text, fileName, { code: 'invalid_config', laterKeyCounts: true });
  const placeOf = (path: Path): string => `${fileName}:${lineOf(path)}`;
  try {
    assertSupportedFormat(content);
    const { instrument, identity, settings, commands, sequences } = fileSection(content);
    if (!instrument && !commands) throw new Flaw([], 'a profile needs an instrument or commands');
    return {
      ...within(['instrument'], () => readInstrument(instrument, fileName)),
      sha256: hash('sha256', plain),
      identity: within(['identity'], () => readIdentity(identity)),
      settings: within(['settings'], () => readSettings(settings)),
      ...readEntries(commands ?? {}, sequences ?? {}, placeOf),
    };
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    throw new BenchgateError('invalid_config', `${placeOf(error.path)}: ${causeOf(error)}`);
  }
}

function assertSupportedFormat(content: unknown): void {
  if (!isJsonObject(content)) throw new Flaw([], 'a profile is a mapping with an instrument or commands');
  const { schema_version: version, protocol } = formatSection(content);
  if (numberOf(version) !== 1) {
    throw new Flaw(['schema_version'], `version ${version} profiles are not supported, only version 1`);
  }
  if (protocol.toLowerCase() !== 'scpi') {
    throw new Flaw(['protocol'], `${protocol} profiles are not supported, only SCPI ones`);
  }
}

function readEntries(
  writtenCommands: JsonObject,
  writtenSequences: JsonObject,
  placeOf: (path: Path) => string,
): Pick<Profile, 'commands' | 'sequences' | 'remarks' | 'hasMistakes'> {
  const remarks: string[] = [];
  let hasMistakes = false;
  const readOrRemark = <Entry>(kind: string, key: string, read: () => Entry): Entry | Flaw => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Flaw)) throw error;
      const path: Path = [`${kind}s`, key, ...error.path];
      remarks.push(`${placeOf(path)}: ${kind} ${key} is left out: ${causeOf(error)}`);
      hasMistakes ||= error.isMistake;
      return error;
    }
  };
  if (Object.keys(writtenCommands).length + Object.keys(writtenSequences).length > LIMITS.toolsPerDevice) {
    throw new Flaw(['commands'], `a profile has at most ${LIMITS.toolsPerDevice} commands and sequences`);
  }

  const toolNames = new ToolNames();
  const byKey = new Map<string, Command | Flaw | undefined>();
  for (const [key, value] of Object.entries(writtenCommands)) {
    // Nothing tells which command it slipped out of, so none can be trusted.
    if (!isJsonObject(value) && keyMeant(snakeCase(key), [...SAFETY_FLAGS, 'enabled', 'max', 'min'])) {
      throw new Flaw(['commands', key], 'it belongs to no command; check the indentation');
    }
    const read = (): Command | undefined => {
      const command = readCommand(key, value, writtenCommands);
      if (command) toolNames.claimForCommand(command, key);
      return command;
    };
    byKey.set(key, readOrRemark('command', key, read));
  }

  const commandNamed: CommandNamed = (key) => {
    const command = byKey.get(key);
    if (!byKey.has(key)) throw new Flaw([], `there is no command "${key}"`);
    if (!command) throw new Flaw([], `"${key}" is disabled`, false);
    if (command instanceof Flaw) throw new Flaw([], `"${key}" is left out too`, command.isMistake);
    return command;
  };
  const sequences = Object.entries(writtenSequences).map(([key, value]) =>
    readOrRemark('sequence', key, (): ProfileSequence | undefined => {
      const sequence = readSequence(key, value, commandNamed);
      if (sequence) toolNames.claimForSequence(sequence, key);
      return sequence;
    }),
  );
  return { commands: usable([...byKey.values()]), sequences: usable(sequences), remarks, hasMistakes };
}

function usable<Entry>(entries: (Entry | Flaw | undefined)[]): Entry[] {
  return entries.filter((entry): entry is Entry => entry !== undefined && !(entry instanceof Flaw));
}

function causeOf({ path, message }: Flaw): string {
  return path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message;
}
