import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { Actions } from '../device/actions.js';
import { parseProfile } from '../profile/read-profile.js';
import { effectsOf } from './effects.js';

const volts = { value: { type: 'float', unit: 'V', min: -30, max: 30 } };
const state = { state: { type: 'enum', options: ['ON', 'OFF'] } };

function actionsOf(commands: object, { limits = {}, ofClass = 'power_supply' } = {}): Actions {
  const instrument = { manufacturer: 'Acme', model: 'PS1', class: ofClass };
  return new Actions(parseProfile(stringify({ instrument, commands }), 'acme.yaml'), { limits });
}

function riskOf(command: object, ofClass?: string, name = 'it'): string {
  const { risk, dangerousAtTimes } = actionsOf({ [name]: command }, { ofClass }).byName.get(name).tool;
  return dangerousAtTimes ? 'at times' : risk;
}

describe('a careless profile', () => {
  it.each([
    ':OUTP ON',
    'outp 1',
    ':OUTPut2:STATe ON',
    'OUTP CH1,ON',
    'OUTP ON,(@1)',
    'C1:OUTP ON',
    'INST:NSEL 2;:OUTP ON',
    'VOLT 1;:OUTP:GEN 1',
    'OUTP:PROT:CLE',
    'OUT1',
    'OP1 1',
    'APPL:SIN 1000,2,0',
    'smua.source.output = smua.OUTPUT_ON',
    '*RCL 1',
  ])('cannot hide that %s is dangerous', (scpi) => {
    expect(riskOf({ scpi, type: 'write' })).toBe('dangerous');
    expect(riskOf({ scpi, type: 'query' })).toBe('dangerous');
  });

  it.each([
    ':OUTP OFF',
    'OUTP 0',
    'OUTP OFF,(@1:3)',
    'OUTP CH2,OFF',
    'INST:NSEL 1;:OUTP OFF',
    'OUT0',
    'smua.source.output = 0',
  ])('cannot make %s dangerous', (scpi) => expect(riskOf({ scpi, is_dangerous: true })).toBe('write'));

  it.each([
    ['*TST?', 'dmm', 'write'],
    ['*CAL?', 'oscilloscope', 'write'],
    ['SYST:ERR?', 'dmm', 'write'],
    ['STAT:QUES?', 'dmm', 'write'],
    ['STAT:QUES:COND?', 'dmm', 'read-only'],
    ['CONF:VOLT:DC 10;:READ?', 'dmm', 'write'],
    ['MEAS:VOLT? 10', 'dmm', 'read-only'],
    ['MEAS:VOLT?', 'power_supply', 'read-only'],
    ['MEAS:VOLT?', 'smu', 'at times'],
    [':SOUR:VOLT?', 'smu', 'read-only'],
  ])('has the query %s of a %s as %s', (scpi, ofClass, risk) => {
    expect(riskOf({ scpi, type: 'query' }, ofClass)).toBe(risk);
  });

  it("knows a load's input and another dialect's names, and leaves a meter's input alone", () => {
    expect(riskOf({ scpi: ':INP ON' }, 'electronic_load')).toBe('dangerous');
    expect(riskOf({ scpi: ':INP ON' }, 'dmm')).toBe('write');
    expect(riskOf({ scpi: 'O1E' }, 'calibrator', 'output_on')).toBe('dangerous');
    expect(riskOf({ scpi: 'VSET1:{value}', params: volts })).toBe('at times');
  });

  it('has one property that is dangerous for on alone, and its outputs off as the safe state', () => {
    const channel = { type: 'int', min: 1, max: 2 };
    const { byName, safeState } = actionsOf({
      output: {
        getter: 'OUTP? (@{channel})',
        setter: 'OUTP {state},(@{channel})',
        type: 'property',
        is_dangerous: true,
        params: { ...state, channel },
      },
    });
    expect(byName.get('output').tool).toMatchObject({
      risk: 'write',
      switches: { argument: 'state', off: ['OFF'] },
    });
    expect(byName.get('get_output').tool).toMatchObject({
      risk: 'read-only',
      inputSchema: { required: ['channel'] },
    });
    expect(safeState).toEqual([1, 2].map((channel) => ({ tool: 'output', args: { state: 'OFF', channel } })));
  });

  it('gains a way to switch off if it has none, and a meter needs no safe state', () => {
    expect(actionsOf({ go: { scpi: ':OUTP ON' } }).safeState).toEqual([{ tool: 'output_off', args: {} }]);
    expect(actionsOf({ level: { scpi: 'VOLT {value}', params: volts } }).safeState).toBeUndefined();
    expect(actionsOf({ read: { scpi: 'READ?', type: 'query' } }, { ofClass: 'dmm' }).safeState).toEqual([]);
  });
});

describe('real command sets', () => {
  const stepsOf = (commands: object, channels?: string[]) =>
    actionsOf(commands)
      .safeStateFor(channels)
      ?.map(({ tool, args }) => [tool, ...Object.values(args)].join(' '));
  const output = { scpi: 'OUTP {state}', params: state };

  it('make no switch of a command whose name only sounds like one', () => {
    const channel = { type: 'int', min: 0, max: 3 };
    expect(
      stepsOf({
        auto_output_off: { scpi: ':SOUR:CLE:AUTO {state}', params: state },
        aux_output: { scpi: 'AUXV {channel},{value}', params: { channel, ...volts } },
        rf_state: { scpi: 'XRF {state}', params: state },
        output,
      }),
    ).toEqual(['output OFF']);
    expect(stepsOf({ rf_state: { scpi: 'XRF {state}', params: state } })).toEqual(['rf_state OFF']);
  });

  it.each(['OUTP OFF;*OPC', 'OUTP OFF;*OPC?', 'VOLT 0;:OUTP OFF'])('know %s for off', (scpi) => {
    expect([riskOf({ scpi, is_dangerous: true }), stepsOf({ off: { scpi } })]).toEqual(['write', ['off']]);
  });

  it('switch off each channel that can be selected, or that was switched on', () => {
    const select = { scpi: 'INST:NSEL {channel}', params: { channel: { type: 'int', min: 1, max: 2 } } };
    expect(stepsOf({ select, output })).toEqual([
      'output OFF',
      'select 1',
      'output OFF',
      'select 2',
      'output OFF',
    ]);
    const open = { output: { scpi: 'OUTP {state},(@{chanlist})', params: state } };
    expect([stepsOf(open), stepsOf(open, ['3', '1,2'])]).toEqual([[], ['output 3 OFF', 'output 1,2 OFF']]);
  });

  it.each([
    [':FORM:ELEM VOLT', 'smu', 'write'],
    [':WAV:SOUR CHAN1', 'oscilloscope', 'write'],
    [':WAV:SOUR CHAN1;:WAV:PRE?', 'oscilloscope', 'read-only'],
    [':SOUR:WAV:STAR 1E-6;:POW?', 'laser', 'write'],
    [':SOUR:SWE:ARM', 'power_supply', 'dangerous'],
    ['PROT:CLE', 'load', 'dangerous'],
    ['OUTP:DEL:FALL 60', 'power_supply', 'dangerous'],
    [':SOUR:SWE:VOLT:LIN 0,200,10', 'smu', 'dangerous'],
    [':SOUR:FUNC VOLT', 'smu', 'at times'],
    ['INIT', 'dmm', 'write'],
  ])('have %s on a %s as %s', (scpi, ofClass, risk) => expect(riskOf({ scpi }, ofClass)).toBe(risk));

  it('send optional arguments without their brackets', () => {
    const { profile } = actionsOf({
      apply: { scpi: 'APPLy {name}[,{a}[,{b}]]' },
      read: { scpi: 'MEAS? [MIN|MAX]' },
    });
    expect(profile.commands.map(({ read, write }) => (read ?? write).trim())).toEqual([
      'APPLy {name},{a},{b}',
      'MEAS?',
    ]);
  });

  it('give a heater no empty safe state, and a limit on one side no say on the other', () => {
    expect(
      actionsOf({ range: { scpi: 'RANGE 1,3' } }, { ofClass: 'temperature_controller' }).safeState,
    ).toBeUndefined();
    const commands = { level: { scpi: 'VOLT {value}', params: volts }, output };
    const danger = (value: object) =>
      actionsOf(commands, { limits: { level: { value } } }).byName.get('level').tool.dangerousAtTimes;
    expect([danger({ max: 5 }), danger({ min: 0, max: 5 })]).toEqual(['it raises a live output', undefined]);
  });
});

describe('a limit', () => {
  const commands = {
    source_voltage: { scpi: ':SOUR:VOLT {value}', params: volts },
    recall: { scpi: '*RCL 1' },
  };
  const limits = { source_voltage: { value: { min: 0, max: 5.5 } } };
  const outcome = (
    message: string,
    ofClass = 'power_supply',
    actions = actionsOf(commands, { limits, ofClass }),
  ) => {
    try {
      return actions.limits.assertKept(effectsOf(message, ofClass), 'other') ?? 'ok';
    } catch (error: any) {
      return error.code;
    }
  };

  it.each([
    ['APPL 12,1', 'invalid_arguments'],
    ['APPL CH1,12', 'invalid_arguments'],
    ['APPLy P6V, MAX, 1', 'invalid_arguments'],
    ['VOLT UP', 'invalid_arguments'],
    ['VOLT -1', 'invalid_arguments'],
    ['VOLT 0.006KV', 'invalid_arguments'],
    ['SOUR:CURR 1;VOLT 12', 'invalid_arguments'],
    ['source:voltage:level:triggered:amplitude 12', 'invalid_arguments'],
    ['LIST:VOLT 1,2,12', 'invalid_arguments'],
    ['VOLT:STOP 12', 'invalid_arguments'],
    ['*RCL 2', 'forbidden'],
    ['MEM:STAT:REC 1', 'forbidden'],
    ['VOLT:MODE LIST', 'forbidden'],
    ['VOLT:OFFS 1', 'forbidden'],
    ['OUTP:PAIR SER', 'forbidden'],
    ['APPL 5.5,2', 'ok'],
    ['VOLT 5500MV', 'ok'],
    ['VOLT:PROT 12', 'ok'],
    ['VOLT:MODE FIX', 'ok'],
    ['CURR 12', 'ok'],
  ])('makes %s %s', (message, expected) => expect(outcome(message)).toBe(expected));

  it("covers a source-measure unit's compliance, and its other function", () => {
    expect(outcome('SENS:VOLT:PROT 21', 'smu')).toBe('invalid_arguments');
    expect(outcome('SOUR:FUNC CURR', 'smu')).toBe('forbidden');
    expect(outcome('SOUR:FUNC VOLT', 'smu')).toBe('ok');
  });

  it('keeps to its channel, and follows the unit of its parameter', () => {
    const millivolts = { value: { type: 'float', unit: 'mV' } };
    const actions = actionsOf(
      { ch1: { scpi: 'SOUR1:VOLT {value}MV', params: millivolts } },
      { limits: { ch1: { value: { max: 3300 } } } },
    );
    expect(
      ['SOUR1:VOLT 3.3', 'SOUR1:VOLT 3.4', 'VOLT 3.4', 'SOUR2:VOLT 12'].map((each) =>
        outcome(each, '', actions),
      ),
    ).toEqual(['ok', 'invalid_arguments', 'invalid_arguments', 'ok']);
  });

  it('holds for every spelling of a level', async () => {
    const header = fc
      .tuple(
        fc.constantFrom('', ':', 'SOUR:', ':SOURce:', 'SOUR1:', '*CLS;:', 'SOUR:CURR 1;'),
        fc.constantFrom('VOLT', 'volt', 'VOLTage'),
        fc.constantFrom('', ':LEV', ':LEVel:IMMediate:AMPLitude', ':TRIG', ':AMPL'),
      )
      .map((parts) => parts.join(''));
    const actions = actionsOf(commands, { limits });
    await fc.assert(
      fc.property(header, fc.double({ min: -30, max: 30, noNaN: true }), (text, value) => {
        expect(outcome(`${text} ${value}`, '', actions) === 'ok').toBe(value >= 0 && value <= 5.5);
      }),
      { seed: 9, numRuns: 300 },
    );
  });

  it('shows in the range of another command for the same quantity', () => {
    const apply = { scpi: 'APPL {value},{amps}', params: { ...volts, amps: { type: 'float', max: 9 } } };
    expect(actionsOf({ ...commands, apply }, { limits }).byName.get('apply').tool.inputSchema).toMatchObject({
      properties: { value: { minimum: 0, maximum: 5.5 }, amps: { maximum: 9 } },
    });
  });

  it('narrows the schema, takes raw SCPI away, and says when it fits nothing', () => {
    const { byName } = actionsOf(commands, { limits: { Source_Voltage: { value: { max: 50, min: 1 } } } });
    expect(byName.get('source_voltage').tool.inputSchema).toMatchObject({
      properties: { value: { minimum: 1, maximum: 30 } },
    });
    expect(byName.has('send_scpi')).toBe(false);
    const wrong = actionsOf(commands, {
      limits: { source_volts: {}, source_voltage: { volts: { max: 1 } } },
    });
    expect(wrong.limits.mistakes).toEqual([
      'profile acme_ps1 has no command "source_volts"',
      'source_voltage has no parameter "volts" that takes any number',
    ]);
  });
});
