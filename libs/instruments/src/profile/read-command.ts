import { z } from 'zod';
import type { JsonObject } from '#contracts/json';
import { Flaw, within } from '#rules/flaw';
import { placeholdersOf } from '../codec/template.js';
import { unitsOf } from '../scpi/message.js';
import { flag, mapping, oneOf, SAFETY_FLAGS, section, text } from './fields.js';
import type { Command, Parameter, Template } from './profile.js';
import { readParameters } from './read-parameters.js';
import { readAssembly, readReturns, type Sibling } from './read-returns.js';
import { readSweep, SWEEP_PLACEHOLDERS } from './read-sweep.js';
import { readTemplate } from './read-template.js';
import { snakeCase } from './scalars.js';

const ANY_TEXT: Parameter = { type: 'string', description: '' };
const FIRST_CHANNEL: Parameter = { ...ANY_TEXT, default: 'CHANnel1' };

const commandSection = section(
  {
    type: oneOf('query', 'write', 'property').optional(),
    scpi: text.optional(),
    getter: text.optional(),
    setter: text.optional(),
    description: text.default(''),
    enabled: flag.default(true),
    listed: flag.default(true),
    is_dangerous: flag.default(false),
    streamable: flag.default(false),
    force_query: flag.default(false),
    requires_sweep: flag.default(false),
    params: mapping.optional(),
    parameters: mapping.optional(),
    returns: z.unknown().optional(),
    sweep: z.unknown().optional(),
    waveform_assembly: z.unknown().optional(),
    sdk_call: z.unknown().optional(),
    can: z.unknown().optional(),
  },
  [...SAFETY_FLAGS, 'enabled', 'params', 'parameters', 'sweep', 'max', 'min', 'options'],
);

type Written = ReturnType<typeof commandSection>;

/** Nothing for a disabled command. `siblings` are the file's commands, as written. */
export function readCommand(key: string, value: unknown, siblings: JsonObject): Command | undefined {
  const written = commandSection(value);
  if (!written.enabled) return undefined;
  if (written.sdk_call) throw new Flaw(['sdk_call'], 'calls into a Python library are not supported', false);
  if (written.can) throw new Flaw(['can'], 'CAN commands are not supported', false);

  const params = readDeclaredParameters(written);
  const sibling: Sibling = (name, side) => borrowTemplate(siblings, name, side, params);
  const command: Command = {
    name: snakeCase(key),
    description: written.description.trim(),
    params,
    isDangerous: written.is_dangerous,
    streamable: written.streamable,
    listed: written.listed,
    requiresSweep: written.requires_sweep,
    ...(written.waveform_assembly === undefined
      ? { ...templatesOf(written), returns: within(['returns'], () => readReturns(written.returns, sibling)) }
      : {
          isProperty: false,
          ...within(['waveform_assembly'], () => readAssembly(written.waveform_assembly)),
        }),
  };
  if (written.sweep !== undefined) command.sweep = within(['sweep'], () => readSweep(written.sweep, params));

  const used = placeholdersIn(command);
  if (written.waveform_assembly !== undefined && used.includes('channel') && !params.has('channel')) {
    params.set('channel', FIRST_CHANNEL);
  }
  for (const name of used.filter((placeholder) => !params.has(placeholder))) {
    assertNoLimitIsLost(command, name, used);
    params.set(name, name === 'value' && command.sweep ? command.sweep.value : ANY_TEXT);
  }
  return command;
}

/** Commands and sequences have both spellings. */
export function readDeclaredParameters(
  written: Pick<Written, 'params' | 'parameters'>,
): Map<string, Parameter> {
  if (written.params && written.parameters)
    throw new Flaw(['parameters'], 'give params or parameters, not both');
  const key = written.params ? 'params' : 'parameters';
  return within([key], () => readParameters(written[key]));
}

function templatesOf(written: Written): Pick<Command, 'isProperty' | 'read' | 'write'> {
  const template = (key: 'scpi' | 'getter' | 'setter'): Template | undefined =>
    written[key] ? readTemplate(written[key], [key]) : undefined;
  const [scpi, read, write] = [template('scpi'), template('getter'), template('setter')];
  const { type } = written;

  if (scpi && !(type === 'property' && (read ?? write))) {
    return expectsReply(written, scpi)
      ? { isProperty: false, read: scpi }
      : { isProperty: false, write: scpi };
  }
  if (!read && !write) throw new Flaw([], 'it needs scpi, a getter or a setter');
  const isProperty = !(type === 'query' && !write) && !(type === 'write' && !read);
  return { isProperty, ...(read && { read }), ...(write && { write }) };
}

/** A reply that nobody reads would answer the next query. */
function expectsReply({ type, force_query }: Written, scpi: Template): boolean {
  return (
    type === 'query' || force_query || (scpi.includes('?') && unitsOf(scpi).some((unit) => unit.isQuery))
  );
}

/** The other command's parameters come with its template, and so do their limits. */
function borrowTemplate(
  siblings: JsonObject,
  name: string,
  side: 'read' | 'write',
  params: Map<string, Parameter>,
): Template | undefined {
  if (!Object.hasOwn(siblings, name)) return undefined;
  let other: Command | undefined;
  try {
    other = readCommand(name, siblings[name], {});
  } catch (error) {
    throw error instanceof Flaw ? new Flaw([], `"${name}" is left out too`, error.isMistake) : error;
  }
  const template = other?.[side];
  if (!other || !template || other.isDangerous || other.requiresSweep) {
    throw new Flaw([], `"${name}" must be an enabled command that can ${side}, with no safety flag`);
  }
  for (const [key, parameter] of other.params) {
    if (!params.has(key) && template.includes(`{${key}}`)) params.set(key, parameter);
  }
  return template;
}

function placeholdersIn({ read, write, returns, sweep }: Command): string[] {
  const templates = [read, write];
  if (returns.type === 'waveform') {
    templates.push(...returns.setup, returns.preamble?.query, returns.xStartQuery, returns.xIncrementQuery);
  }
  const ofSweep = sweep
    ? placeholdersOf([sweep.command, sweep.checkCommand, sweep.stopCommand].join(' '))
    : [];
  return [
    ...placeholdersOf(templates.join(' ')),
    ...ofSweep.filter((name) => !SWEEP_PLACEHOLDERS.includes(name)),
  ];
}

/** `{volts}` beside a limited `value` that nothing uses is a slip, and free text there would have no limit. */
function assertNoLimitIsLost({ params, sweep }: Command, undeclared: string, used: string[]): void {
  for (const [name, parameter] of params) {
    const isLimited = (parameter.min ?? parameter.max ?? parameter.choices) !== undefined;
    const carriesOver = parameter === sweep?.rate || (parameter === sweep?.value && undeclared === 'value');
    if (isLimited && !used.includes(name) && !carriesOver) {
      throw new Flaw(['params', name], `nothing uses it, while {${undeclared}} is not declared`);
    }
  }
}
