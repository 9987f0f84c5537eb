import { describe, expect, it } from 'vitest';
import { Cancellation } from '#contracts/cancellation';
import { packagePath } from '#contracts/package-path';
import { fileScratch } from '../../../../test/support/file-scratch.js';
import { plugged, pluggedModel, writesTo } from '../../../../test/support/instruments.js';
import { readProfiles } from '../profile/profile-files.js';
import { parseProfile } from '../profile/read-profile.js';
import { PROTOCOLS } from '../simulator/responder.js';
import { simulateInstrument } from '../simulator/simulated-instruments.js';
import { InstrumentDevice } from './instrument-device.js';
import { ProfileLibrary } from './profile-library.js';

const scratch = fileScratch();
const PSU = 'keysight_e36103b';
const LIMITS = { source_voltage: { value: { max: 5.5 } } };
const builtIn = (await readProfiles([packagePath('profiles')])).profiles.map((profile) => ({
  ...profile,
  settings: { ...profile.settings, timeoutMs: 400 },
}));

async function started(
  address: string,
  config = {},
  { yaml = '', held = false, folder = scratch.folder() } = {},
) {
  const library = new ProfileLibrary(yaml ? [parseProfile(yaml, 'own.yaml')] : [], builtIn);
  const place = { open: async () => address, close: async () => {} };
  const device = new InstrumentDevice(
    { name: 'it', address, simulate: false, ...config } as any,
    place,
    library,
    () => {},
  );
  const seen = { resets: 0, own: [] as string[], wire: [] as string[] };
  await device.start({
    folder,
    changed() {},
    show() {},
    wasReset: () => void seen.resets++,
    isResuming: () => held,
    holdId: () => (held ? 'hold' : undefined),
    record: ({ tool }, act) => (seen.own.push(tool), act([])),
  });
  scratch.defer(() => device.close());
  const call = (tool: string, args = {}, mayBeDangerous = false): Promise<any> =>
    device
      .call(tool, args, { cancellation: new Cancellation(), wire: (seen.wire = []), mayBeDangerous } as any)
      .then(JSON.parse, ({ text }) => text);
  return { device, call, seen };
}

async function model(key: string, config = {}, protocol?: any) {
  const lan = await pluggedModel(scratch, key, {}, protocol);
  return { ...lan, ...(await started(lan.address, config)) };
}

describe.concurrent.each(PROTOCOLS)('over %s', (protocol) => {
  it('a late reply never answers the next query, and reads that overlap keep their own', async ({
    expect,
  }) => {
    const { sim, call, seen } = await model(PSU, {}, protocol);
    await call('apply', { voltage: 1.5, current: 0.25 });
    sim.inject({ kind: 'latency', ms: 600, matching: 'VOLT?' });
    expect(await call('get_source_voltage')).toMatch(/^timeout: :VOLT\? got no proper answer/);
    await new Promise((resolve) => setTimeout(resolve, 250));
    const tools = Array.from({ length: 20 }, (_, index) => `get_source_${index % 2 ? 'voltage' : 'current'}`);
    expect(await Promise.all(tools.map((tool) => call(tool)))).toEqual(
      tools.map((_, index) => (index % 2 ? { value: 1.5, unit: 'V' } : { value: 0.25, unit: 'A' })),
    );
    expect(seen.resets).toBe(0);
  });

  it('a write whose connection breaks is unknown, is not sent again, and the device comes back', async ({
    expect,
  }) => {
    const { sim, call, seen, device } = await model(PSU, {}, protocol);
    sim.inject({ kind: 'disconnect', matching: 'VOLT 2' });
    expect(await call('source_voltage', { value: 2 })).toMatch(/^outcome_unknown/);
    await expect.poll(() => [seen.resets, device.descriptor.state]).toEqual([1, 'ready']);
    expect(writesTo(sim)).toEqual([':VOLT 2']);
  });
});

it("gives the instrument's reason for a write that it rejects, and not an earlier error", async () => {
  const { sim, call, seen } = await model(PSU);
  await sim.respond('NONSENSE');
  expect(await call('source_voltage', { value: 1e-7 })).toEqual({ sent: ':VOLT 1e-7' });
  sim.inject({ kind: 'error' });
  expect(await call('source_current', { value: 1 })).toMatch(
    /^device_error: The instrument rejected :CURR 1 with -200/,
  );
  expect(seen.wire.slice(-2)).toEqual(['> :CURR 1', expect.stringMatching(/^! -200/)]);
});

it('makes no number of an overload, an empty reply or a garbled one', async () => {
  const { sim, call } = await model('keysight_34461a');
  const after = (kind: any) => (sim.inject({ kind, matching: 'MEAS' }), call('measure_voltage_dc'));
  expect(await after('overload')).toEqual({ value: null, unit: 'V', status: 'overload' });
  expect(await after('empty')).toMatch(/^device_error/);
  expect(await after('garble')).toMatch(/^device_error/);
  expect((await call('measure_voltage_dc')).value).toBeCloseTo(0, 2);
});

it('reads the reply to a query with arguments, and says why a query got none', async () => {
  const { call } = await model('keithley_2400');
  const raw = (scpi_command: string) => call('send_scpi', { scpi_command }, true);
  expect(Number((await raw(':SOUR:VOLT? MAX')).response)).toBe(210);
  expect(await raw(':READ?')).toMatch(/^device_error: The instrument rejected :READ\? with/);
  expect((await raw('*IDN?')).response).toMatch(/^KEITHLEY/);
});

it('finds it dangerous to raise a live output that has no limit, and never to lower one', async () => {
  const { sim, call } = await model(PSU, { limits: { source_current: { value: { max: 1 } } } });
  await call('apply', { voltage: 5, current: 0.5 });
  await sim.respond('OUTP ON');
  expect(await call('source_voltage', { value: 5.1 })).toMatch(/^found_dangerous: .* raises a live output/);
  expect(await call('apply', { voltage: 6, current: 0.5 })).toMatch(/^found_dangerous/);
  expect(sim.settings.voltage).toBe(5);
  expect(await call('source_voltage', { value: 4 })).toHaveProperty('sent');
  expect(await call('source_current', { value: 0.9 })).toHaveProperty('sent');
  expect(await call('source_voltage', { value: 6 }, true)).toHaveProperty('sent');
});

it("finds a source-measure unit's measurement dangerous only while its output is off", async () => {
  const { sim, call } = await model('keithley_2400');
  expect(await call('measure_voltage')).toMatch(/^found_dangerous/);
  expect(sim.outputOn).toBe(false);
  await call('output_on', {}, true);
  expect(await call('measure_voltage')).toMatchObject({ unit: 'V' });
});

it('keeps an output off whose level was set past a limit by hand', async () => {
  const { sim, call } = await model(PSU, { limits: LIMITS });
  await sim.respond('VOLT 12');
  expect(await call('output_on', {}, true)).toMatch(
    /^forbidden: The setting of source_voltage is 12, .* at most 5.5 V/,
  );
  await call('source_voltage', { value: 5 });
  await call('output_on', {}, true);
  expect(sim.outputOn).toBe(true);
});

it('takes a read-back that is slow for no answer, and asks again the next time', async () => {
  const { sim, call } = await model(PSU, { limits: LIMITS });
  await call('source_voltage', { value: 3 });
  await sim.respond('VOLT 20');
  sim.inject({ kind: 'timeout', matching: 'VOLT?' });
  expect([await call('output_on', {}, true), await call('output_on', {}, true)]).toEqual([
    expect.stringContaining('cannot be read'),
    expect.stringContaining('is 20'),
  ]);
});

it('keeps an output off whose leftover offset would get round a limit, until that is zero', async () => {
  const { sim, call } = await model('keysight_33511b', { limits: { amplitude: { value: { max: 1 } } } });
  await sim.respond('VOLT:OFFS 4');
  expect(await call('output_on', {}, true)).toMatch(/^forbidden: The setting of offset is /);
  await call('offset', { value: 0 });
  expect(await call('output_on', {}, true)).toHaveProperty('sent');
});

it('follows the channel that a call names, where the profile leaves the channels open', async () => {
  const yaml = `identity: { pattern: DP832 }
commands:
  volts: { scpi: "SOUR{channel}:VOLT {value}", params: { channel: int, value: { type: float, unit: V } } }
  amps: { scpi: "SOUR{channel}:CURR {value}", params: { channel: int, value: { type: float, unit: A } } }
  output: { scpi: "OUTP CH{channel},{state}", params: { channel: int, state: { type: enum, options: [ON, OFF] } } }`;
  const { sim, address } = await pluggedModel(scratch, 'rigol_dp832');
  const { call, device } = await started(address, { limits: { volts: { value: { max: 4 } } } }, { yaml });
  await sim.respond('SOUR2:VOLT 25');
  expect(await call('output', { channel: 2, state: 'ON' }, true)).toMatch(
    /^forbidden: .* on channel 2 is 25/,
  );
  await call('amps', { channel: 3, value: 0.1 });
  await call('output', { channel: 3, state: 'ON' }, true);
  expect(await call('amps', { channel: 3, value: 1 })).toMatch(/^found_dangerous/);
  expect(await call('amps', { channel: 1, value: 1 })).toHaveProperty('sent');
  expect(device.descriptor.safeState).toEqual([{ tool: 'output', args: { channel: 3, state: 'OFF' } }]);
});

it('switches off although the error queue does not answer first', async () => {
  const { sim, call } = await model(PSU);
  await sim.respond('OUTP ON');
  sim.inject({ kind: 'timeout', matching: 'SYST:ERR' });
  expect([await call('output_off'), sim.outputOn]).toEqual([{ sent: ':OUTP OFF' }, false]);
});

it('refuses writes but the safe state while a limit fits nothing', async () => {
  const { call, device } = await model(PSU, { limits: { source_volts: { value: { max: 1 } } } });
  expect(device.descriptor.detail).toContain('has no command "source_volts"');
  expect(await call('source_voltage', { value: 5 })).toMatch(/^device_unavailable/);
  expect(await call('output_off')).toEqual({ sent: ':OUTP OFF' });
});

it('goes by what it has sent where an instrument cannot be asked', async () => {
  const received: string[] = [];
  const { address } = await plugged(scratch, {
    respond: async (message) => void received.push(message),
    clear() {},
  });
  const yaml = `settings: { timeout_ms: 50 }
commands:
  source_voltage: { scpi: "VSET1:{value}", params: { value: { type: float, unit: V } } }
  output_on: { scpi: OUT1 }
  output_off: { scpi: OUT0 }`;
  const { call, device } = await started(address, { profile: 'own', limits: LIMITS }, { yaml });
  expect(device.descriptor.detail).toContain('no error queue');
  expect(await call('output_on', {}, true)).toMatch(/^forbidden: .* cannot be read/);
  await call('source_voltage', { value: 5 });
  await call('output_on', {}, true);
  await expect.poll(() => writesTo({ received })).toEqual(['VSET1:5', 'OUT1']);
});

it('sends init and cleanup on record, none on a held bench, and none that switches on', async () => {
  const yaml = `identity: { pattern: E36103 }
settings: { init_commands: ["*CLS", "OUTP ON"], cleanup_commands: ["VOLT 0"] }
commands: { off: { scpi: OUTP OFF } }`;
  const { sim, address, plug, unplug } = await pluggedModel(scratch, PSU);
  const folder = scratch.folder();
  const { device, seen } = await started(address, {}, { yaml, folder });
  expect(device.descriptor.detail).toContain('it switches an output on');
  await device.close();
  expect(writesTo(sim)).toEqual(['*CLS', 'VOLT 0']);
  expect(seen.own).toEqual(['init_command', 'init_command', 'cleanup_command']);
  sim.received.length = 0;
  await unplug();
  const resumed = (await started(address, {}, { yaml, folder, held: true })).device;
  await plug();
  await expect.poll(() => resumed.descriptor.state).toBe('ready');
  expect(resumed.needsRestoring).toBe(true);
  await resumed.close();
  expect(writesTo(sim)).toEqual([]);
});

it('uses no other instrument that answers at its address (P8)', async () => {
  const pinned = await model(PSU, { serial: 'SIM0001' });
  await pinned.unplug();
  await pinned.plug(simulateInstrument(PSU, { serial: 'OTHER' }));
  await expect
    .poll(() => pinned.device.descriptor)
    .toMatchObject({ state: 'failed', detail: expect.stringContaining('"OTHER"') });
  const meter = await model('keysight_34461a', { profile: PSU });
  expect(meter.device.descriptor).toMatchObject({
    state: 'failed',
    detail: expect.stringContaining('Check its address'),
  });
  expect(writesTo(meter.sim)).toEqual([]);
});

it('remembers what an instrument is through a start without it', async () => {
  const folder = scratch.folder();
  const { address, unplug } = await pluggedModel(scratch, PSU);
  await (await started(address, {}, { folder })).device.close();
  await unplug();
  expect((await started(address, {}, { folder })).device.descriptor).toMatchObject({
    state: 'unplugged',
    kind: PSU,
    serial: 'SIM0001',
  });
});
