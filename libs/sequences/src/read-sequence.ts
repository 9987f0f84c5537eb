import { BenchgateError } from '#contracts/errors';
import { isJsonObject } from '#contracts/json';
import { LIMITS, SEQUENCE_LIMITS } from '#contracts/limits';
import { Flaw, within, type Path } from '#rules/flaw';
import { parseTextYaml } from '#rules/text-yaml';
import { Keys } from './keys.js';
import { Patterns } from './patterns.js';
import { readNumericCheck, readTextCheck, readTruthCheck } from './read-check.js';
import { STEP_TYPES } from './record.js';
import type { CallStep, Sequence, Step } from './sequence.js';

const USUAL_MARGIN_PERCENT = 10;
const USUAL_PROMPT_MS = 10 * 60_000;
const PLACEHOLDER = /\{([A-Za-z_]\w*)\}/g;
const CALL = ['instrument_id', 'command_name', 'parameters'];
const READ = [...CALL, 'field', 'unit'];
const CONFIG_KEYS = {
  action: CALL,
  wait: ['duration_ms'],
  measure: READ,
  numeric_limit: [
    ...READ,
    'low_limit',
    'high_limit',
    'comparison',
    'nominal',
    'tolerance',
    'margin_percent',
    'on_fail',
  ],
  string_check: [...CALL, 'field', 'expected', 'match', 'on_fail'],
  pass_fail: [...CALL, 'field', 'expected', 'on_fail'],
  prompt: ['message', 'answer', 'timeout_ms', 'on_fail'],
  repeat: ['variable', 'values', 'steps'],
};

interface Setting {
  cleanup: boolean;
  stopsOnFail: boolean;
  closeWithin: number;
  /** Of the repeats around a step, the innermost last. */
  variables: Map<string, string>;
  innermost?: string;
}

/** Throws `invalid_arguments` with the line and the cause. Every value is read as text, by what it is for. */
export function readSequence(yaml: string, fileName = 'sequence'): Sequence {
  const { content, lineOf } = parseTextYaml(yaml, fileName, { code: 'invalid_arguments' });
  try {
    const top = new Keys(content, [
      'name',
      'steps',
      'cleanup',
      'description',
      'on_fail',
      'margin_percent',
      'timeout_ms',
    ]);
    const name = top.needed('name').replace(/\s+/g, ' ');
    const reader = new StepReader();
    const usual = {
      stopsOnFail: false,
      closeWithin: USUAL_MARGIN_PERCENT / 100,
      variables: new Map<string, string>(),
    };
    reader.readAll(top, 'steps', [], settled(top, { ...usual, cleanup: false }));
    if (reader.steps.length === 0) throw new Flaw(['steps'], 'a sequence needs at least one step');
    reader.readAll(top, 'cleanup', [], settled(top, { ...usual, cleanup: true }));
    const description = top.text('description', 10_000)?.trim() ?? '';
    return {
      name,
      description,
      timeoutMs: top.milliseconds('timeout_ms', LIMITS.maxJobMs),
      steps: reader.steps,
      lineOf,
    };
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    throw new BenchgateError('invalid_arguments', `${fileName}:${lineOf(error.path)}: ${error.message}`);
  }
}

class StepReader {
  readonly steps: Step[] = [];
  private readonly patterns = new Patterns();
  private charactersLeft: number = SEQUENCE_LIMITS.expandedCharacters;

  readAll(keys: Keys, key: string, path: Path, setting: Setting): void {
    keys
      .list(key)
      .forEach((written, index) =>
        within([key, index], () => this.read(written, [...path, key, index], setting)),
      );
  }

  private read(written: unknown, path: Path, setting: Setting): void {
    const keys = new Keys(written, ['name', 'type', 'config', 'description']);
    const type = keys.oneOf('type', [...STEP_TYPES, 'repeat']);
    if (!type) throw new Flaw([], `a step needs a "type": ${[...STEP_TYPES, 'repeat'].join(', ')}`);
    if (this.steps.length >= SEQUENCE_LIMITS.steps)
      throw new Flaw(
        [],
        `a sequence has at most ${SEQUENCE_LIMITS.steps} steps, with its repeats written out`,
      );
    const asWritten = keys.text('name')?.trim().replace(/\s+/g, ' ') || type;
    const { variables, innermost, cleanup } = setting;
    const name = within(['name'], () => String(this.filled(asWritten, variables)));
    within(['config'], () => {
      if (type === 'repeat')
        return this.repeat(
          new Keys(keys.any('config') ?? {}, CONFIG_KEYS.repeat),
          [...path, 'config'],
          setting,
        );
      const config = new Keys(this.filled(keys.any('config') ?? {}, variables), CONFIG_KEYS[type]);
      const { stopsOnFail, closeWithin } = settled(config, setting);
      const series =
        innermost === undefined
          ? undefined
          : { name: asWritten, variable: innermost, x: String(variables.get(innermost)) };
      this.steps.push({
        name,
        series,
        path,
        cleanup,
        stopsOnFail,
        ...ofType(type, config, closeWithin, this.patterns),
      });
    });
  }

  private repeat(config: Keys, path: Path, setting: Setting): void {
    const variable = config.text('variable')?.trim() ?? 'value';
    const values = config.list('values');
    if (values.length === 0 || config.list('steps').length === 0)
      throw new Flaw([], 'a repeat needs "values" and "steps"');
    values.forEach((written, index) => {
      const value = within(['values', index], () => this.filled(written, setting.variables));
      const entries = Object.entries(isJsonObject(value) ? value : { [variable]: value });
      const texts = entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
      if (texts.length === 0 || texts.length < entries.length)
        throw new Flaw(['values', index], 'each value is one value, or a mapping of names to single values');
      const variables = new Map([...setting.variables, ...texts]);
      this.readAll(config, 'steps', path, { ...setting, variables, innermost: texts[0]?.[0] });
    });
  }

  /** Outside a repeat, braces are just text. */
  private filled(written: unknown, variables: Map<string, string>): unknown {
    if ((this.charactersLeft -= typeof written === 'string' ? written.length + 1 : 1) < 0)
      throw new Flaw(
        [],
        `with its repeats written out, a sequence has at most ${SEQUENCE_LIMITS.expandedCharacters} characters`,
      );
    if (Array.isArray(written))
      return written.map((item, index) => within([index], () => this.filled(item, variables)));
    if (isJsonObject(written)) {
      const [only, another] = Object.keys(written);
      // Without quotes, YAML reads a placeholder as a mapping.
      if (only !== undefined && !another && written[only] === null && variables.has(only))
        return variables.get(only);
      return Object.fromEntries(
        Object.entries(written).map(([key, value]) => [
          key,
          within([key], () => this.filled(value, variables)),
        ]),
      );
    }
    if (typeof written !== 'string' || variables.size === 0) return written;
    return written.replace(PLACEHOLDER, (_, name: string) => {
      const value = variables.get(name);
      if (value === undefined)
        throw new Flaw([], `{${name}} is no variable; here there is ${[...variables.keys()].join(', ')}`);
      this.charactersLeft -= value.length;
      return this.charactersLeft < 0 ? '' : value;
    });
  }
}

function settled(keys: Keys, around: Setting): Setting {
  const percent = keys.number('margin_percent', '%');
  if (percent !== undefined && (percent < 0 || percent > 50))
    throw new Flaw(['margin_percent'], '"margin_percent" must be from 0 to 50');
  const onFail = keys.oneOf('on_fail', ['continue', 'stop']);
  return {
    ...around,
    stopsOnFail: onFail ? onFail === 'stop' : around.stopsOnFail,
    closeWithin: percent === undefined ? around.closeWithin : percent / 100,
  };
}

function ofType(type: Step['type'], config: Keys, closeWithin: number, patterns: Patterns) {
  if (type === 'wait') {
    const durationMs = config.milliseconds('duration_ms', LIMITS.maxJobMs);
    if (durationMs === undefined) throw new Flaw([], '"duration_ms" is missing');
    return { type, durationMs };
  }
  if (type === 'prompt')
    return {
      type,
      message: config.needed('message', 2000),
      judges: config.oneOf('answer', ['continue', 'pass_fail']) === 'pass_fail',
      timeoutMs: config.milliseconds('timeout_ms', LIMITS.maxJobMs) ?? USUAL_PROMPT_MS,
    };
  const unit = config.text('unit', 32)?.trim() || undefined;
  const call: CallStep = {
    type,
    device: config.needed('instrument_id').toLowerCase(),
    command: config.needed('command_name'),
    parameters: config.mapping('parameters'),
    field: config.text('field')?.trim(),
    unit,
  };
  if (type === 'numeric_limit') call.check = readNumericCheck(config, unit, closeWithin);
  if (type === 'string_check') call.check = readTextCheck(config, patterns);
  if (type === 'pass_fail') call.check = readTruthCheck(config);
  return call;
}
