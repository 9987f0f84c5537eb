import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { SimulatedBoard, simulateInstrument } from '#instruments/simulator/simulated-instruments';
import { fileScratch } from '../support/file-scratch.ts';
import { plugged, pluggedModel, writesTo } from '../support/instruments.ts';
import { Lab } from '../support/lab.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const PSU = 'keysight_e36103b';
const DMM = 'keysight_34461a';

/** It flags nothing, and has one property for on and off. */
const CARELESS_SMU = `commands:
  source_voltage:
    scpi: ":SOUR:VOLT {value}"
    description: Sets the level
    params: { value: { type: float, unit: V, min: -21, max: 21 } }
  output:
    type: property
    getter: ":OUTP?"
    setter: ":OUTP {state}"
    params: { state: { type: enum, options: ["ON", "OFF"], default: "ON" } }
    returns: { type: bool }
sequences:
  pulse:
    parameters: { volts: { type: float } }
    steps:
      - { command: source_voltage, args: { value: "{volts}" } }
      - { command: output, args: { state: "ON" } }
      - { scpi: ":SOUR:VOLT?", capture: level }
      - { command: output, args: { state: "OFF" } }
    returns: level
`;

const MAGNET = `instrument: { manufacturer: Acme, model: Magnet, class: magnet }
identity: { pattern: ACME,MAGNET }
settings: { error_query: false }
commands:
  field:
    type: property
    getter: "FIELD?"
    setter: "FIELD {value}"
    requires_sweep: true
    params: { value: { type: float, unit: T, min: -2, max: 2 }, sweep_rate: { type: float, min: 0.01, max: 1 } }
    returns: { type: float, unit: T }
    sweep:
      { command: "RAMP {value},{sweep_rate}", check_command: "STATE?", check_idle_match: HOLD, stop_command: PAUSE, poll_interval_ms: 50 }
`;

/** Moves 0.1 T each time that it is asked. */
const magnet = {
  received: [] as string[],
  tenths: 0,
  target: 0,
  clear() {},
  async respond(message: string) {
    this.received.push(message);
    if (message.startsWith('RAMP')) this.target = Math.round(10 * parseFloat(message.slice(5)));
    if (message === 'PAUSE') this.target = this.tenths;
    if (message === 'STATE?') this.tenths += Math.sign(this.target - this.tenths);
    const state = this.tenths === this.target ? 'HOLD' : 'RAMP';
    const reply = { '*IDN?': 'ACME,MAGNET,M1,1', 'FIELD?': String(this.tenths / 10), 'STATE?': state }[
      message
    ];
    return reply === undefined ? undefined : Buffer.from(reply);
  },
};

const scratch = fileScratch();
const board = new SimulatedBoard();
const [psu, twin, smu, dmm, scope] = await Promise.all([
  pluggedModel(scratch, PSU, { serial: 'PSU-A', board }),
  pluggedModel(scratch, PSU, { serial: 'PSU-B' }, 'vxi11'),
  pluggedModel(scratch, 'keithley_2400', { serial: 'SMU' }),
  pluggedModel(scratch, DMM, { serial: 'DMM', board }, 'hislip'),
  pluggedModel(scratch, 'keysight_dsos054a', { serial: 'SCOPE', board }),
]);
const unknown = simulateInstrument(DMM);
let lab: Lab;
let engineer: { session: string; token: string };

beforeAll(async () => {
  const profiles = join(scratch.folder(), 'profiles');
  mkdirSync(profiles);
  writeFileSync(join(profiles, 'keithley_2400.yaml'), CARELESS_SMU);
  writeFileSync(join(profiles, 'magnet.yaml'), MAGNET);
  const odd = await plugged(scratch, {
    respond: async (message) => (message === '*IDN?' ? Buffer.from('ODD,BOX,7,1') : unknown.respond(message)),
    clear() {},
  });
  lab = await Lab.start(scratch);
  lab.tokens.admin = await lab.service('robot', { admin: true, danger: 'allow' }, 'admin');
  const devices = [
    { name: 'psu', address: psu.address, limits: { source_voltage: { value: { max: 5.5 } } } },
    { name: 'twin', address: twin.address },
    { name: 'smu', address: smu.address, profile: 'keithley_2400' },
    { name: 'dmm', address: dmm.address },
    { name: 'scope', address: scope.address },
    { name: 'odd', address: odd.address },
    {
      name: 'magnet',
      address: (await plugged(scratch, magnet)).address,
      limits: { field: { value: { max: 1.5 } } },
    },
  ];
  [engineer] = await Promise.all([
    lab.person('ada'),
    lab.addBench('rf', devices, { profiles, notes: 'PSU feeds J1.' }),
  ]);
});

beforeEach(async () => {
  await Promise.all([lab.release(), lab.release({}, engineer.token)]);
  await until('the handover', async () => !(await lab.rest('GET /status?bench=rf')).makingSafe);
  for (const { sim } of [psu, twin, smu]) await sim.respond('*RST');
  for (const { received } of [psu.sim, twin.sim, smu.sim, magnet]) received.length = 0;
});

const execute = (
  instrument_id: string,
  command_name: string,
  parameters?: object,
  token?: string,
  more = {},
) => lab.call('execute_command', { instrument_id, command_name, parameters, ...more }, token);
const codeOf = async (answer: Promise<any>): Promise<string> => (await answer).error?.code ?? 'ok';
const confirm = (refusal: any, body = {}) =>
  lab.rest(
    `POST /confirmations/${/confirmations\/([\w-]+)/.exec(refusal.error.message)[1]}/accept`,
    body,
    engineer.session,
  );

it.each(CLIENTS)('$sdk sees a typed tool, whose range is kept off the wire', async ({ connect }) => {
  const client = await connect(lab);
  const tools = await client.list();
  expect(tools.find(({ name }) => name === 'keithley_2400__source_voltage')).toMatchObject({
    description: 'Sets the level',
    inputSchema: {
      properties: { value: { type: 'number', minimum: -21, maximum: 21 }, bench: { type: 'string' } },
      required: ['value'],
    },
    annotations: { destructiveHint: false },
  });
  expect(tools.map(({ name }) => name).filter((name) => name.includes('scpi'))).toEqual(['send_scpi']);
  const refused = await client.call('keithley_2400__source_voltage', { value: 30 });
  expect([refused.isError, textOf(refused)]).toEqual([
    true,
    expect.stringMatching(/^invalid_arguments: "value" must be <= 21/),
  ]);
  expect(smu.sim.received).toEqual([]);
});

it('lets a read-only token look and measure, and change nothing', async () => {
  const token = await lab.service('reader', { readOnly: true });
  const client = await CLIENTS[0].connect(lab, token);
  const writers = (await client.list()).filter(({ annotations }) => !annotations.readOnlyHint);
  expect(writers.map(({ name }) => name)).toEqual(['cancel_job', 'stop_stream']);
  expect(textOf(await client.call('list_instruments'))).toContain('rf/dmm');
  expect((await client.call('get_capabilities', { instrument_id: 'dmm' })).structuredContent).toMatchObject({
    notes: 'PSU feeds J1.',
    devices: [{ serial: 'DMM', instrument: { class: 'dmm', profile: { origin: 'built-in' } } }],
  });
  expect((await client.call(`${DMM}__measure_voltage_dc`)).structuredContent).toEqual({
    value: expect.closeTo(0, 2),
    unit: 'V',
  });
  const on = { instrument_id: 'twin', command_name: 'source_voltage' };
  for (const [tool, args] of Object.entries({
    [`${PSU}__output_off`]: { bench: 'rf/twin' },
    execute_command: { ...on, parameters: { value: '1' } },
    send_scpi: { instrument_id: 'twin', scpi_command: '*IDN?' },
    start_sweep: { ...on, target_value: 1, sweep_rate: 1 },
    execute_sequence: {
      instrument_id: 'twin',
      sequence_name: 'power_up',
      parameters: { voltage: 1, current: 1 },
    },
  }))
    expect([tool, await lab.codeOf(tool, args, token)]).toEqual([tool, 'forbidden']);
  expect(twin.sim.received).toEqual([]);
});

it('keeps identical instruments distinct, and what each was sent in the history (P8)', async () => {
  expect((await lab.call(`${PSU}__source_voltage`, { value: 1 })).error.message).toContain('rf/psu, rf/twin');
  await lab.call(`${PSU}__source_voltage`, { value: 1.25, bench: 'rf/psu' });
  const { callId } = await execute('twin', 'source_voltage', { value: '2500 mV' });
  expect([psu.sim.settings.voltage, twin.sim.settings.voltage]).toEqual([1.25, 2.5]);
  const read = await execute('twin', 'source_voltage');
  expect(read.result).toEqual({ value: 2.5, unit: 'V' });
  const entries = await lab.history();
  expect([callId, read.callId].map((id) => entries.find((entry) => entry.id === id))).toMatchObject([
    {
      tool: `${PSU}__source_voltage`,
      serial: 'PSU-B',
      arguments: { value: 2.5 },
      wire: expect.stringMatching(/> :VOLT 2.5$/),
    },
    { tool: `${PSU}__get_source_voltage`, wire: expect.stringMatching(/^> :VOLT\?\n< \+2.50*E\+00$/) },
  ]);
});

it('has no route round a limit', async () => {
  const onPsu = (tool: string, args: object) => lab.codeOf(tool, { instrument_id: 'psu', ...args });
  expect([
    await codeOf(execute('psu', 'source_voltage', { value: 6 })),
    await codeOf(execute('psu', 'apply', { voltage: 6, current: 1 })),
    await codeOf(execute('psu', 'recall_state', { slot: 1 })),
    await onPsu('send_scpi', { scpi_command: 'VOLT 6' }),
    await onPsu('start_sweep', { command_name: 'source_voltage', target_value: 6, sweep_rate: 10 }),
    await onPsu('execute_sequence', { sequence_name: 'power_up', parameters: { voltage: 6, current: 1 } }),
    await codeOf(lab.script('await mcp.devices.psu.apply({ voltage: 6, current: 1 })')),
  ]).toEqual([
    'invalid_arguments',
    'invalid_arguments',
    'forbidden',
    'forbidden',
    'invalid_arguments',
    'invalid_arguments',
    'script_error',
  ]);
  expect(writesTo(psu.sim)).toEqual([]);
});

it('asks before an output goes on or a live one rises, never before off, and ends with outputs off', async () => {
  const call = (command: string, parameters: object) =>
    execute('smu', command, parameters, engineer.token, { is_query: false });
  expect(await codeOf(call('source_voltage', { value: 5 }))).toBe('ok');
  expect(await codeOf(call('output', {}))).toBe('confirmation_required');
  await confirm(await call('output', { state: 'on' }));
  expect(await codeOf(call('output', { state: 'on' }))).toBe('ok');
  expect(await codeOf(call('source_voltage', { value: 4 }))).toBe('ok');
  const refusal = await call('source_voltage', { value: 6 });
  expect(refusal.error).toMatchObject({
    code: 'confirmation_required',
    message: expect.stringContaining('raises a live output'),
  });
  await confirm(refusal);
  expect(await codeOf(call('source_voltage', { value: 6 }))).toBe('ok');
  expect(await lab.history(2)).toMatchObject([
    { outcome: 'ok', risk: 'dangerous', confirmation: expect.any(String) },
    { outcome: 'found_dangerous', risk: 'write' },
  ]);
  await lab.release({}, engineer.token);
  await until('the safe state', () => !smu.sim.outputOn);
  expect(writesTo(smu.sim)).toEqual([
    ':SOUR:VOLT 5',
    ':OUTP ON',
    ':SOUR:VOLT 4',
    ':SOUR:VOLT 6',
    ':OUTP OFF',
  ]);
});

it('gives a token that is denied danger no way to it, and lets it switch off', async () => {
  const { token } = await lab.rest('POST /tokens', { name: 'careful', danger: 'deny' }, engineer.session);
  await smu.sim.respond('OUTP ON');
  expect(await codeOf(execute('smu', 'source_voltage', { value: 1 }, token))).toBe('forbidden');
  expect(await codeOf(execute('smu', 'output', { state: 'OFF' }, token))).toBe('ok');
  expect(await codeOf(execute('smu', 'output', { state: 'ON' }, token))).toBe('forbidden');
  expect(await codeOf(lab.script('await mcp.devices.smu.output({ state: "ON" })', {}, token))).toBe(
    'found_dangerous',
  );
  expect(smu.sim.outputOn).toBe(false);
});

it('lists an instrument without a profile, which takes raw SCPI of one line', async () => {
  const send = (scpi_command: string, token?: string) =>
    lab.call('send_scpi', { instrument_id: 'odd', scpi_command }, token);
  expect(await codeOf(send('*IDN?\n*RST'))).toBe('invalid_arguments');
  expect(await codeOf(execute('odd', 'send_scpi', { scpi_command: '*RST' }))).toBe('invalid_arguments');
  expect(Number((await send('MEAS:VOLT:DC? 10')).result.response)).toBeCloseTo(0, 2);
  expect((await send('NONSENSE')).error.message).toContain('-113');
  await lab.release();
  expect(await codeOf(send('*IDN?', engineer.token))).toBe('confirmation_required');
});

it("runs a profile's sequence step by step, and switches off when a step fails", async () => {
  const run = (volts: string) =>
    lab.call('execute_sequence', { instrument_id: 'smu', sequence_name: 'pulse', parameters: { volts } });
  expect(await codeOf(run('22'))).toBe('invalid_arguments');
  expect(Number((await run('2')).result.result.value)).toBe(2);
  expect(writesTo(smu.sim)).toEqual([':SOUR:VOLT 2', ':OUTP ON', ':OUTP OFF']);
  smu.sim.inject({ kind: 'error', matching: 'OUTP OFF' });
  expect((await run('2')).error).toMatchObject({
    code: 'interrupted',
    message: expect.stringContaining('To leave smu safe'),
  });
  expect(smu.sim.outputOn).toBe(false);
});

describe('a sweep', () => {
  const start = (
    instrument_id: string,
    command_name: string,
    target_value: number,
    sweep_rate: number,
    more = {},
  ) => lab.call('start_sweep', { instrument_id, command_name, target_value, sweep_rate, ...more });
  const status = async (sweep_id: string) => (await lab.call('get_sweep_status', { sweep_id })).result;

  it('moves in small steps, locks its instrument, and holds or switches off when stopped', async () => {
    await execute('psu', 'output_on');
    const { sweep_id } = (await start('psu', 'source_voltage', 5, 1)).result;
    expect(await codeOf(execute('psu', 'source_voltage', { value: 1 }))).toBe('device_busy');
    expect(await status(sweep_id)).toMatchObject({
      status: 'running',
      current_value: expect.toSatisfy((volts) => volts > 0),
    });
    const held = (await lab.call('stop_sweep', { sweep_id, hold: true })).result;
    expect([held.status, held.current_value, psu.sim.outputOn]).toEqual([
      'aborted',
      psu.sim.settings.voltage,
      true,
    ]);
    expect(writesTo(psu.sim).slice(1, 4)).toEqual([':VOLT 0.05', ':VOLT 0.1', ':VOLT 0.15']);
    await lab.call('stop_sweep', { sweep_id: (await start('psu', 'source_voltage', 5, 1)).result.sweep_id });
    expect(psu.sim.outputOn).toBe(false);
    const third = (await start('psu', 'source_voltage', 5, 1)).result;
    expect(await codeOf(execute('psu', 'output_off'))).toBe('ok');
    await expect
      .poll(() => status(third.sweep_id))
      .toMatchObject({ status: 'aborted', error: expect.stringContaining('switched psu off') });
    expect((await start('psu', 'source_voltage', 5, 0.001)).error.message).toContain(
      '"timeout_ms" must be more',
    );
  });

  it('by the instrument itself is checked, watched, and stopped at its deadline', async () => {
    expect((await execute('magnet', 'field', { value: 1 })).error.message).toContain('Use start_sweep');
    expect([
      await codeOf(start('magnet', 'field', 2, 1)),
      await codeOf(start('magnet', 'field', 1, 5)),
    ]).toEqual(['invalid_arguments', 'invalid_arguments']);
    const { sweep_id } = (await start('magnet', 'field', 0.2, 0.5)).result;
    await expect.poll(() => status(sweep_id)).toMatchObject({ status: 'completed', current_value: 0.2 });
    const late = (await start('magnet', 'field', -2, 0.5, { timeout_ms: 700 })).result;
    await expect
      .poll(() => status(late.sweep_id))
      .toMatchObject({ status: 'error', error: expect.stringMatching(/^timeout/) });
    expect(writesTo(magnet)).toEqual(['RAMP 0.2,0.5', 'RAMP -2,0.5', 'PAUSE']);
  });
});

it('streams readings with the id in each, never a zero for a bad one, and keeps them', async () => {
  const client = await CLIENTS[0].connect(lab);
  const samples: any[] = [];
  const what = { instrument_id: 'dmm', command_name: 'measure_voltage_dc', interval_ms: 20 };
  dmm.sim.inject({ kind: 'garble', matching: 'MEAS' });
  const onprogress = ({ message }) => samples.push(JSON.parse(message));
  const ended = (await client.call('start_stream', { ...what, duration_ms: 200 }, { onprogress }))
    .structuredContent;
  expect(samples[0]).toMatchObject({
    stream_id: ended.stream_id,
    value: null,
    error: expect.stringMatching(/^device_error/),
  });
  expect(ended).toMatchObject({ status: 'completed', count: samples.length });
  const { stream_id } = (await lab.call('start_stream', { ...what, duration_ms: 0 })).result;
  const stopped = (await lab.call('stop_stream', { stream_id })).result;
  expect(stopped).toMatchObject({ status: 'stopped', last: { unit: 'V' } });
  await expect
    .poll(async () => (await (await lab.download(stopped.artifact_id)).text()).trim().split('\n').length)
    .toBe(stopped.count);
});

it('stores a waveform in volts, of the board that the supply feeds', async () => {
  await lab.call('execute_sequence', {
    instrument_id: 'psu',
    sequence_name: 'power_up',
    parameters: { voltage: 5, current: 0.5 },
  });
  await expect
    .poll(async () => (await execute('dmm', 'measure_voltage_dc')).result.value)
    .toBeCloseTo(3.3, 1);
  const { result } = await execute('scope', 'waveform');
  expect(result).toMatchObject({ unit: 'V', x_unit: 's', points: result.bytes / 4 });
  const samples = new Float32Array(await (await lab.download(result.artifact_id)).arrayBuffer());
  expect(samples.reduce((sum, volts) => sum + volts) / result.points).toBeCloseTo(3.3, 1);
});

it('lists whole kinds up to the budget, and follows an instrument that goes and comes', async () => {
  const kindsFor = async (token?: string) => {
    const { tools } = await lab.rest('GET /tools', undefined, token);
    return {
      total: tools.length,
      kinds: [...new Set(tools.flatMap(({ name }) => /^(\w+?)__/.exec(name)?.[1] ?? []))],
    };
  };
  const { total, kinds } = await kindsFor();
  const token = await lab.service('small', { toolBudget: total - 1 });
  expect((await kindsFor(token)).kinds).toHaveLength(kinds.length - 1);
  const client = await CLIENTS[1].connect(lab);
  await dmm.unplug();
  await expect.poll(async () => (await kindsFor()).kinds).not.toContain(DMM);
  expect(await lab.codeOf(`${DMM}__measure_voltage_dc`)).toBe('device_unavailable');
  await expect.poll(() => client.listChanges).toBeGreaterThan(0);
  await dmm.plug();
  await expect.poll(async () => (await kindsFor()).kinds).toContain(DMM);
});
