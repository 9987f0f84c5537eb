import { z } from 'zod';
import { Flaw, within, type Path } from '#rules/flaw';
import { allowedValues, argumentFrom } from '../codec/argument.js';
import { placeholdersOf } from '../codec/template.js';
import { flag, listOf, mapping, section, text } from './fields.js';
import type { Command, ProfileSequence, SequenceStep } from './profile.js';
import { readDeclaredParameters } from './read-command.js';
import { parameterName, readTemplate, withPlainPlaceholders } from './read-template.js';
import { snakeCase } from './scalars.js';

/** The command that a step names. Throws a `Flaw` if it is not there. */
export type CommandNamed = (written: string) => Command;

const sequenceSection = section(
  {
    description: text.default(''),
    enabled: flag.default(true),
    params: mapping.optional(),
    parameters: mapping.optional(),
    steps: listOf(z.unknown()).default([]),
    returns: text.optional(),
  },
  ['enabled', 'params', 'parameters', 'max', 'min'],
);
const stepSection = section(
  {
    command: text.optional(),
    scpi: text.optional(),
    args: z.record(z.string(), text, 'it must be a mapping of names to values').default({}),
    capture: text.optional(),
  },
  ['args'],
);

/** Nothing for a disabled sequence. */
export function readSequence(
  key: string,
  value: unknown,
  commandNamed: CommandNamed,
): ProfileSequence | undefined {
  const written = sequenceSection(value);
  if (!written.enabled) return undefined;
  if (written.steps.length === 0) throw new Flaw(['steps'], 'a sequence needs at least one');

  const params = readDeclaredParameters(written);
  const known = new Set(params.keys());
  const steps = written.steps.map((item, index) =>
    within(['steps', index], () => {
      const step = readStep(item, known, commandNamed);
      if (step.capture === undefined) return step;
      if (params.has(step.capture)) throw new Flaw(['capture'], 'a parameter has the same name');
      known.add(step.capture);
      return step;
    }),
  );
  const returns = written.returns && parameterName(written.returns);
  if (returns && !steps.some(({ capture }) => capture === returns)) {
    throw new Flaw(['returns'], `no step captures "${returns}"`);
  }
  return {
    name: snakeCase(key),
    description: written.description.trim(),
    params,
    steps,
    ...(returns && { returns }),
  };
}

function readStep(value: unknown, known: Set<string>, commandNamed: CommandNamed): SequenceStep {
  const { command: name, scpi, ...written } = stepSection(value);
  const capture = written.capture ? { capture: parameterName(written.capture) } : {};
  const filled = (template: string, path: Path): string => {
    const unknown = placeholdersOf(template).find((placeholder) => !known.has(placeholder));
    if (unknown) throw new Flaw(path, `{${unknown}} is neither a parameter nor an earlier capture`);
    return template;
  };
  if (scpi && !name) return { scpi: filled(readTemplate(scpi, ['scpi']), ['scpi']), ...capture };
  if (!name || scpi) throw new Flaw([], 'a step needs either command or scpi');

  const command = within(['command'], () => commandNamed(name));
  const args: Record<string, string> = {};
  for (const [key, given] of Object.entries(written.args)) {
    const parameter = command.params.get(parameterName(key));
    if (!parameter) throw new Flaw(['args', key], `"${name}" has no such parameter`);
    const template = filled(withPlainPlaceholders(given), ['args', key]);
    const argument = placeholdersOf(template).length > 0 ? template : argumentFrom(parameter, given);
    if (argument === undefined) throw new Flaw(['args', key], `${given} is not ${allowedValues(parameter)}`);
    args[parameterName(key)] = String(argument);
  }
  assertRunnable(command, Object.keys(args));
  return { command: command.name, args, ...capture };
}

/** A step writes a property if it gives something that the getter does not take. */
export function stepReads({ read, write }: Command, given: string[]): boolean {
  return read !== undefined && (!write || given.every((key) => placeholdersOf(read).includes(key)));
}

function assertRunnable(command: Command, given: string[]): void {
  const { name, read, write, params, requiresSweep } = command;
  const reads = stepReads(command, given);
  if (!reads && requiresSweep) throw new Flaw(['command'], `"${name}" may change only by a sweep`);
  const missing = placeholdersOf((reads ? read : write) ?? '').find(
    (key) => !given.includes(key) && params.get(key)?.default === undefined,
  );
  if (missing) throw new Flaw(['args'], `"${name}" needs ${missing}`);
}
