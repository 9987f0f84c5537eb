import { BenchgateError } from '#contracts/errors';
import { CHECK_IDENTITY, getterOf, SEND_SCPI } from '#contracts/instruments';
import { LIMITS } from '#contracts/limits';
import type { ToolStep } from '#contracts/safe-state';
import type { ToolDescriptor } from '#contracts/tools';
import { schemaOf } from '../codec/parameter-schema.js';
import type { Command, Parameter, Profile, Returns, Sweep } from '../profile/profile.js';
import { BenchLimits, sweptArgument, type Limits } from '../safety/bench-limits.js';
import { usedBy, type Phrase } from '../safety/command-effects.js';
import { Outputs, withOffCommand } from '../safety/outputs.js';
import { riskOf } from '../safety/tool-risk.js';
import { sequenceActions } from './sequence-actions.js';

const LONGEST_RAW = 100_000;
const PASSIVE_CLASS = /dmm|meter$|scope|analy[sz]er|counter|digitizer|monitor|sensor|logger/;
const MARGIN_MS = 5000;
const WAVEFORM_MS = 120_000;

/** One thing that an instrument can be asked to do. */
export interface Action {
  tool: ToolDescriptor;
  /** The tool of whose sweep or sequence it is a step. It is not published, and nothing else can call it. */
  partOf?: string;
  does: Exchange | 'raw' | 'identify' | BenchgateError;
}

export interface Exchange extends Phrase {
  /** Absent if no reply comes. */
  returns?: Returns;
  /** The result says whether the reply fits this. */
  idlePattern?: string;
}

export interface BenchTerms {
  limits?: Limits;
  allowRawScpi?: boolean;
}

/** A profile as the tools that it gives on one bench. */
export class Actions {
  readonly byName = new Map<string, Action>();
  readonly limits: BenchLimits;
  readonly outputs: Outputs;
  readonly profile: Profile;
  readonly remarks: string[] = [];
  private readonly stopSteps: ToolStep[] = [];

  constructor(profile: Profile, { limits = {}, allowRawScpi }: BenchTerms = {}) {
    this.limits = new BenchLimits(withOffCommand(profile), limits);
    this.profile = this.limits.profile;
    this.outputs = new Outputs(this.profile);
    this.addOwn(allowRawScpi ?? Object.keys(limits).length === 0);
    for (const command of this.profile.commands) this.addCommand(command);
    for (const sequence of this.profile.sequences)
      for (const action of sequenceActions(sequence, this)) this.add(action);
  }

  get tools(): ToolDescriptor[] {
    return [...this.byName.values()].filter(({ partOf }) => !partOf).map(({ tool }) => tool);
  }

  /**
   * Ramps stopped, then outputs off. Nothing if it may drive something and the profile cannot switch that off.
   * Where the profile leaves the channels open, it covers `channels`: those that have ever been switched on.
   */
  safeStateFor(channels: string[] = []): ToolStep[] | undefined {
    const { outputs, profile } = this;
    const all = [outputs, ...channels.map((channel) => new Outputs(profile, channel))].flatMap(
      ({ offSteps }) => offSteps,
    );
    const offs =
      channels.length > 0 ? [...new Map(all.map((step) => [JSON.stringify(step), step])).values()] : all;
    const steps = [...this.stopSteps, ...offs];
    const needsNone = outputs.isSource
      ? outputs.hasOpenChannels && new Outputs(profile, '1').offSteps.length > 0
      : PASSIVE_CLASS.test(profile.class);
    return steps.length > 0 || needsNone ? steps : undefined;
  }

  get safeState(): ToolStep[] | undefined {
    return this.safeStateFor([]);
  }

  /** The tool for a phrase, with the risk that its messages show. */
  describe(name: string, description: string, does: Exchange, flagged = false): Action {
    const { returns, params } = does;
    const phrases = [does, ...(returns?.type === 'waveform' ? setupOf(does) : [])];
    const risk = riskOf(phrases, flagged, this);
    const names = new Set(
      [...phrases, ...axisQueriesOf(does)].flatMap((phrase) => usedBy(phrase).map(([used]) => used)),
    );
    const note = risk.risk === 'dangerous' ? ' (destructive)' : '';
    const waveform = returns?.type === 'waveform';
    const { timeoutMs } = this.profile.settings;
    return {
      does,
      tool: {
        name,
        description: `${description}${note}`,
        inputSchema: schemaOf(params, [...names]),
        timeoutMs: toolTimeout(
          replyTimeout(does.template, timeoutMs) + 3 * timeoutMs + (waveform ? WAVEFORM_MS : 0),
        ),
        reading: returns && { unit: returns.unit, streamable: false, waveform },
        ...risk,
      },
    };
  }

  private add(action: Action): void {
    const { name } = action.tool;
    if (this.byName.has(name)) this.remarks.push(`A second tool "${name}" is left out.`);
    else if (this.byName.size >= LIMITS.toolsPerDevice)
      this.remarks.push(`${name} is left out: a device has at most ${LIMITS.toolsPerDevice} tools.`);
    else this.byName.set(name, action);
  }

  private addOwn(withRaw: boolean): void {
    const { timeoutMs } = this.profile.settings;
    const tool = (name: string, description: string, params: Record<string, Parameter> = {}) => ({
      name,
      description,
      inputSchema: schemaOf(new Map(Object.entries(params)), Object.keys(params)),
      timeoutMs: toolTimeout(4 * timeoutMs),
      unlisted: true,
    });
    const identify = tool(CHECK_IDENTITY, 'Ask the instrument who it is.');
    this.add({ tool: { ...identify, risk: 'read-only' }, does: 'identify' });
    if (!withRaw) return;
    const properties = {
      scpi_command: { type: 'string', minLength: 1, maxLength: LONGEST_RAW, pattern: '^[ -~]*$' },
      expect_reply: { type: 'boolean', description: 'Default: only if it has a query.' },
    };
    const inputSchema = {
      type: 'object',
      properties,
      required: ['scpi_command'],
      additionalProperties: false,
    };
    const raw = tool(SEND_SCPI, 'Send one line of raw SCPI (destructive)');
    this.add({ tool: { ...raw, inputSchema, timeoutMs: WAVEFORM_MS, risk: 'dangerous' }, does: 'raw' });
  }

  private addCommand(command: Command): void {
    const { name, description, params, read, write, returns, isProperty, isDangerous, sweep } = command;
    const unlisted = !command.listed || undefined;
    const getter = read === undefined ? undefined : isProperty || write !== undefined ? getterOf(name) : name;
    if (getter && read !== undefined) {
      const words = getter === name ? description : `Read back: ${description || name}`;
      const action = this.describe(
        getter,
        words,
        { name, params, template: read, returns },
        isDangerous && getter === name,
      );
      if (action.tool.reading) action.tool.reading.streamable = command.streamable;
      this.add({ ...action, tool: { ...action.tool, unlisted } });
    }
    const ramp = sweep && this.addRamp(command, sweep);
    const setter =
      write === undefined
        ? ramp?.start
        : this.describe(name, description, { name, params, template: write }, isDangerous);
    if (!setter) return;
    const evasion =
      write === undefined
        ? undefined
        : this.limits.evasionBy(this.outputs.variantsOf({ name, params, template: write }), name);
    // Nobody should be asked to confirm what would then be refused.
    if (evasion) {
      const tool = {
        ...setter.tool,
        description: evasion.message,
        refusal: evasion.message,
        risk: 'write',
        dangerousAtTimes: undefined,
        unlisted: true,
      } as const;
      return this.add({ does: evasion, tool });
    }
    const required = command.requiresSweep || write === undefined;
    const argument = ramp ? 'value' : sweptArgument(command);
    const canSweep = argument !== undefined && (ramp !== undefined || getter !== undefined);
    this.add({
      does: required
        ? new BenchgateError('invalid_arguments', `${name} must be ramped. Use start_sweep.`)
        : setter.does,
      tool: {
        ...setter.tool,
        name,
        dangerousAtTimes: setter.tool.dangerousAtTimes ?? ramp?.start.tool.dangerousAtTimes,
        unlisted: required || unlisted,
        sweep: canSweep
          ? {
              argument,
              read: getter,
              ramp: ramp && { ...ramp.tools, inputSchema: ramp.start.tool.inputSchema },
              required,
            }
          : undefined,
      },
    });
  }

  private addRamp({ name, description, params: own, isDangerous }: Command, sweep: Sweep) {
    const params = new Map([...own, ['value', sweep.value], ['sweep_rate', sweep.rate]]);
    const tools = {
      start: `start_${name}_ramp`,
      check: `check_${name}_ramp`,
      stop: `stop_${name}_ramp`,
      pollMs: sweep.pollIntervalMs,
    };
    const start = this.describe(
      tools.start,
      description,
      { name, params, template: sweep.command },
      isDangerous,
    );
    const check = this.describe(tools.check, '', {
      name,
      params,
      template: sweep.checkCommand,
      returns: { type: 'string', elementType: 'string', separator: ',' },
      idlePattern: sweep.idlePattern,
    });
    const stopping = { name, params, template: sweep.stopCommand };
    const stop = this.describe(tools.stop, `Stop a ramp of ${name} where it is.`, stopping);
    this.add({ ...start, partOf: name });
    this.add({ ...check, partOf: name });
    this.add({ ...stop, tool: { ...stop.tool, unlisted: true } });
    this.stopSteps.push(...this.outputs.variantsOf(stopping).map(({ args }) => ({ tool: tools.stop, args })));
    return { start, tools };
  }
}

export function setupOf({ returns, ...phrase }: Exchange): Phrase[] {
  return returns?.type === 'waveform' ? returns.setup.map((template) => ({ ...phrase, template })) : [];
}

export function axisQueriesOf({ returns, ...phrase }: Exchange): Phrase[] {
  if (returns?.type !== 'waveform') return [];
  const queries = [returns.preamble?.query, returns.xStartQuery, returns.xIncrementQuery];
  return queries.filter((query) => query !== undefined).map((template) => ({ ...phrase, template }));
}

/** A self-test or calibration takes far longer than a reading. */
export function replyTimeout(message: string, usualMs: number): number {
  return /\*(TST|CAL|OPC)\?/i.test(message) ? Math.max(usualMs, 60_000) : usualMs;
}

function toolTimeout(milliseconds: number): number {
  return Math.min(milliseconds + MARGIN_MS, LIMITS.maxToolTimeoutMs);
}
