import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { SimulatedBoard } from '#instruments/simulator/simulated-instruments';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { pluggedModel, writesTo } from '../support/instruments.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { CLIENTS } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const EXAMPLE = `${ROOT}examples/sequences/board-power.yaml`;

const scratch = fileScratch();
const board = new SimulatedBoard();
const psu = await pluggedModel(scratch, 'keysight_e36103b', { serial: 'PSU', board });
const dmm = await pluggedModel(scratch, 'keysight_34461a', { serial: 'DMM', board });
const ownProfile = join(scratch.folder(), 'dmm.yaml');
let lab: Lab;
let bench: TestBench;
let author: { session: string; token: string };
let reviewer: { session: string; token: string };

beforeAll(async () => {
  writeFileSync(ownProfile, readFileSync(`${ROOT}profiles/keysight_34461a.yaml`));
  lab = await Lab.start(scratch, { env: { BENCHGATE_SECOND_APPROVER: 'true' } });
  const limits = { source_voltage: { value: { max: 5.5 } }, source_current: { value: { max: 1 } } };
  const devices = [
    { name: 'psu', address: psu.address, limits },
    { name: 'dmm', address: dmm.address },
    PROBE,
  ];
  [author, reviewer, bench] = await Promise.all([
    lab.person('author'),
    lab.person('reviewer'),
    lab.addBench('power', devices, { profiles: [ownProfile] }),
  ]);
});

beforeEach(async () => {
  await lab.release({}, author.token);
  await until('a free bench', async () => {
    const { hold, makingSafe, devices } = await bench.status();
    return !hold && !makingSafe && devices.every(({ state }) => state === 'ready');
  });
  board.fault = 'none';
  psu.sim.received.length = 0;
});

const step = (type: string, instrument_id: string, command_name: string, more = {}) => ({
  name: command_name,
  type,
  config: { instrument_id, command_name, ...more },
});
const wait = (duration_ms: number) => ({ type: 'wait', config: { duration_ms } });
const POWER_UP = [
  step('action', 'psu', 'apply', { parameters: { voltage: '5.0', current: '0.5' } }),
  step('action', 'psu', 'output_on'),
];
const RAIL = step('numeric_limit', 'dmm', 'measure_voltage_dc', {
  low_limit: 3.2,
  high_limit: 3.4,
  comparison: 'GELE',
});
const OFF = step('action', 'psu', 'output_off');
const mark = (n: number) => step('action', 'probe', 'mark', { parameters: { n } });

const draft = (yaml: string | object, token = author.token) =>
  lab.call('draft_sequence', { yaml: typeof yaml === 'string' ? yaml : stringify(yaml) }, token);
const approve = ({ id, version, reviews }: any, credential = reviewer.session) =>
  lab.rest(
    `POST /sequences/${id}/versions/${version}/approvals`,
    { benches: reviews.map(({ bench, basis }) => ({ bench, basis })) },
    credential,
  );
const start = (id: string, more = {}, token = author.token) =>
  lab.call('run_sequence', { id, serial_number: 'SN1', ...more }, token);
const runOf = (id: string, query = 'wait_seconds=30') =>
  lab.rest(`GET /runs/${id}?steps=all&${query}`, undefined, author.token);
const verdictsOf = ({ steps }: any): string => steps.map(({ verdict }) => verdict).join(' ');

async function approved(sequence: object): Promise<string> {
  const { result, error } = await draft(sequence);
  expect([error, (await approve(result)).state]).toEqual([undefined, 'approved']);
  return result.id;
}

async function underWay(sequence: object): Promise<string> {
  const { run_id } = (await start(await approved(sequence), { background: true })).result;
  await until('the supply', () => psu.sim.outputOn);
  return run_id;
}

const cancel = (id: string) => lab.call('cancel_job', { job_id: id }, author.token);
const stop = () => lab.call('stop_bench', { bench: 'power' }, author.token);
const atStep = (id: string, index: number) =>
  until(`step ${index}`, async () => (await runOf(id, 'wait_seconds=0')).current?.step === index);

it('runs only what a second person has approved, and each edit needs that anew', async () => {
  const yaml = readFileSync(EXAMPLE, 'utf8');
  expect((await draft(yaml.replace('5.5]', '6]'))).error.message).toMatch(
    /line \d+, Input at 6 V: .* <= 5.5/,
  );
  const { result: first } = await draft(yaml);
  expect(first).toMatchObject({
    version: 1,
    state: 'draft',
    reviews: [{ bench: 'power', notes: [{ kind: 'dangerous' }] }],
  });
  expect((await start(first.id)).error.code).toBe('not_approved');
  for (const credential of [lab.tokens.admin, reviewer.token, author.session])
    expect((await approve(first, credential)).error.code).toBe('forbidden');
  expect(psu.sim.received).toEqual([]);
  await approve(first);
  expect((await draft(yaml.replaceAll('\n', '\r\n'))).result).toMatchObject({
    version: 1,
    state: 'approved',
  });

  const { result: second } = await draft(yaml.replace('200', '150'));
  expect([second.id, second.version, (await start(first.id)).error.code]).toEqual([
    first.id,
    2,
    'not_approved',
  ]);
  const { result: third } = await draft(yaml.replace('200', '100'), reviewer.token);
  expect((await approve(third, author.session)).error.code).toBe('forbidden');
  await approve(third, await lab.adminSession());
  expect((await lab.rest(`PUT /sequences/${first.id}/versions/3/lock`, {}, reviewer.session)).state).toBe(
    'locked',
  );
  expect([(await draft(yaml)).error.code, (await start(first.id, { version: 1 })).error.code]).toEqual([
    'forbidden',
    'not_approved',
  ]);
  await expect(lab.postgres.query("UPDATE sequence_versions SET yaml = ''")).rejects.toThrow(/append-only/);
});

it('passes a good board and fails a faulty one at the right step, with a record that an AI and CI can read', async () => {
  const folder = scratch.folder();
  const cli = (serial: string, ...more: string[]) =>
    lab.cli(['sequence', 'run', 'board power', '--serial-number', serial, '--json', ...more], author.token);
  const good = await cli('GOOD');
  expect([good.code, psu.sim.outputOn]).toEqual([0, false]);
  const run = await runOf(JSON.parse(good.stdout).id);
  expect(run).toMatchObject({
    verdict: 'pass',
    operator: 'author',
    serial_number: 'GOOD',
    bench: 'power',
    sequence: { version: 3 },
    approval: { by: 'admin' },
    devices: [
      { device: 'psu', serial: 'PSU', version: expect.stringMatching(/^[\da-f]{64}$/) },
      { device: 'dmm' },
    ],
  });
  expect(run.steps[4]).toMatchObject({
    sent: ':MEAS:CURR?',
    raw: expect.stringMatching(/E-0[12]$/),
    value: expect.closeTo(100, -1),
    unit: 'mA',
    limits: { low: 50, high: 150 },
    identity: expect.stringContaining('E36103B,PSU'),
  });
  expect((await lab.history()).find(({ id }) => id === run.steps[2].call_id)).toMatchObject({
    user: 'author',
    risk: 'dangerous',
    parent: run.id,
    wire: expect.stringContaining('> :OUTP ON'),
  });

  board.fault = 'low_rail';
  const bad = await cli('BAD', '--report', join(folder, 'run.xml'), '--report', join(folder, 'run.pdf'));
  expect(bad.code).toBe(2);
  expect(readFileSync(join(folder, 'run.xml'), 'utf8').match(/<failure/g)).toHaveLength(5);
  expect(readFileSync(join(folder, 'run.pdf'), 'latin1')).toMatch(/^%PDF/);
  const client = await CLIENTS[1].connect(lab, reviewer.token);
  const { steps } = (await client.call('get_run', { id: JSON.parse(bad.stdout).id })).structuredContent;
  expect(steps[0]).toMatchObject({ name: 'Rail at 4.5 V', verdict: 'fail', value: expect.closeTo(2.9, 1) });

  board.fault = 'short';
  expect((await start('board power', { serial_number: 'SHORT' })).result).toMatchObject({
    verdict: 'fail',
    counts: { skipped: 15 },
    safe_state: 'ok',
    notable: [{ name: 'Idle current' }],
  });
  expect((await client.call('compare_runs', { id: 'Board power' })).structuredContent).toMatchObject({
    boards: 3,
    final_yield: 1 / 3,
  });
});

it('widens nothing but the confirmation', async () => {
  const id = await approved({ name: 'narrow', steps: POWER_UP });
  const tokenWith = async (scope: object) =>
    (await lab.rest('POST /tokens', { name: 'narrow', ...scope }, author.session)).token;
  for (const scope of [{ danger: 'deny' }, { tools: ['apply'] }, { readOnly: true }])
    expect((await start(id, {}, await tokenWith(scope))).error.code).toBe('forbidden');
  expect(psu.sim.received).toEqual([]);
  expect(await lab.codeOf('keysight_e36103b__output_on', {}, author.token)).toBe('confirmation_required');
});

it('ends with the supply off when the multimeter vanishes, and calls that an error', async () => {
  const id = await underWay({
    name: 'vanish',
    steps: [...POWER_UP, wait(600), RAIL, RAIL],
    cleanup: [mark(1)],
  });
  await dmm.unplug();
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run), run.safe_state, psu.sim.outputOn]).toEqual([
    'error',
    'done done done error skipped done',
    'ok',
    false,
  ]);
  await dmm.plug();
});

it.each([
  ['a cancel', cancel],
  ['the end of its hold', () => lab.release({}, author.token)],
])('runs its cleanup after %s, but nothing dangerous', async (_, abort) => {
  const marks = bench.marks().length;
  const id = await underWay({
    name: 'abort',
    steps: [...POWER_UP, wait(20_000), RAIL],
    cleanup: [mark(7), POWER_UP[1], mark(8)],
  });
  expect(await lab.codeOf('probe__mark', { n: 1 }, author.token)).toBe('device_busy');
  await abort(id);
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run)]).toEqual(['aborted', 'done done aborted skipped done skipped done']);
  expect([bench.marks().slice(marks), psu.sim.outputOn]).toEqual([[7, 8], false]);
  expect(writesTo(psu.sim).filter((message) => message === ':OUTP ON')).toHaveLength(1);
});

it('only reads and switches off after a Stop, and does not wait', async () => {
  const marks = bench.marks().length;
  const id = await underWay({
    name: 'stop',
    steps: [...POWER_UP, wait(20_000)],
    cleanup: [wait(20_000), mark(7), step('measure', 'dmm', 'measure_voltage_dc'), OFF],
  });
  await stop();
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run)]).toEqual(['aborted', 'done done aborted skipped skipped done done']);
  expect(bench.marks().slice(marks)).toEqual([]);
});

it('finishes a cleanup wait through a cancel, and lets a Stop end the cleanup', async () => {
  const marks = bench.marks().length;
  const id = await underWay({
    name: 'drain',
    steps: POWER_UP,
    cleanup: [
      wait(700),
      mark(1),
      step('action', 'probe', 'count', { parameters: { to: 600 } }),
      mark(2),
      OFF,
    ],
  });
  await atStep(id, 3);
  void cancel(id);
  await atStep(id, 5);
  await stop();
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run)]).toEqual(['aborted', 'done done done done aborted skipped done']);
  expect(run.steps[2].duration_ms).toBeGreaterThan(690);
  expect(bench.marks().slice(marks)).toEqual([1]);
});

it('is no pass if it is cancelled during its last step', async () => {
  const last = step('numeric_limit', 'probe', 'echo', { parameters: { value: 1, ms: 700 }, high_limit: 2 });
  const id = await underWay({ name: 'last', steps: [...POWER_UP, last] });
  await atStep(id, 3);
  await cancel(id);
  const run = await runOf(id);
  expect([run.verdict, run.steps[2].verdict, run.steps[2].value, psu.sim.outputOn]).toEqual([
    'aborted',
    'aborted',
    1,
    false,
  ]);
});

it("stops the hold's other jobs before its safe state, and tells the next caller", async () => {
  const idle = await approved({ name: 'idle', steps: [mark(1), wait(20_000)] });
  const other = await underWay({ name: 'other', steps: [...POWER_UP, wait(20_000), RAIL], cleanup: [OFF] });
  const id = (await start(idle, { background: true })).result.run_id;
  await cancel(id);
  expect(await runOf(other)).toMatchObject({
    verdict: 'error',
    reason: expect.stringContaining(`run ${id} was cut short`),
  });
  await runOf(id);
  const next = () => lab.codeOf('probe__mark', { n: 1 }, author.token);
  expect([await next(), await next()]).toEqual(['device_reset', 'ok']);
});

it('makes the bench safe if its last step stops it, which is news only if more was set up', async () => {
  const never = step('numeric_limit', 'dmm', 'measure_voltage_dc', { low_limit: 99 });
  const id = await approved({ name: 'halt', on_fail: 'stop', steps: [...POWER_UP, never] });
  for (let boards = 0; boards < 2; boards++) {
    expect((await start(id)).result).toMatchObject({ verdict: 'fail', safe_state: 'ok' });
    expect(psu.sim.outputOn).toBe(false);
  }
  await lab.call('probe__mark', { n: 1 }, author.token);
  await start(id);
  expect((await start(id)).error.code).toBe('device_reset');
});

it.each([
  ['a no', 60_000, 'aborted'],
  ['no answer', 1, 'error'],
])('runs no dangerous cleanup after %s to a prompt', async (name, timeout_ms, verdict) => {
  const steps = [{ type: 'prompt', config: { message: 'Cover closed?', timeout_ms } }];
  const id = (await start(await approved({ name, steps, cleanup: [POWER_UP[1], mark(1)] }))).result.run_id;
  if ((await runOf(id)).current)
    await lab.rest(`POST /runs/${id}/answer`, { step: 1, ok: false }, author.session);
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run)]).toEqual([verdict, `${verdict} skipped done`]);
});

it('waits for a person, goes on through a restart of the gateway, and keeps its record', async () => {
  const prompt = {
    name: 'LED',
    type: 'prompt',
    config: { message: 'Is the LED green?', answer: 'pass_fail' },
  };
  const id = await underWay({
    name: 'led',
    steps: [...POWER_UP, wait(500), RAIL, prompt, step('action', 'psu', 'output_off')],
  });
  await lab.gateway.stop('SIGKILL');
  await until('the step without a gateway', () => dmm.sim.received.at(-1)?.includes('MEAS'));
  await lab.startGateway();
  expect((await runOf(id)).current).toMatchObject({ step: 5, prompt: { message: 'Is the LED green?' } });
  const answer = (credential: string) =>
    lab.rest(`POST /runs/${id}/answer`, { step: 5, ok: false, text: 'red' }, credential);
  expect([(await answer(author.token)).error.code, (await answer(reviewer.session)).error.code]).toEqual([
    'forbidden',
    'forbidden',
  ]);
  await answer(author.session);
  const run = await runOf(id);
  expect([run.verdict, verdictsOf(run), run.steps[4].message]).toEqual([
    'fail',
    'done done done pass fail done',
    expect.stringMatching(/^author answered no .* red$/),
  ]);
  await lab.postgres.query('DELETE FROM artifacts; DELETE FROM jobs');
  expect(await runOf(id)).toEqual(run);
  // As if its job had been pruned while steps were still missing.
  await lab.postgres.query(`UPDATE sequence_runs SET settled = false WHERE id = '${id}'`);
  expect(await runOf(id)).toMatchObject({ verdict: 'fail', counts: run.counts, steps_incomplete: true });
});

it('makes the bench safe after a crash of its edge, and no longer holds once a profile has changed', async () => {
  const id = await underWay({ name: 'crash', steps: [...POWER_UP, wait(20_000), RAIL] });
  await bench.edge.stop('SIGKILL');
  writeFileSync(ownProfile, '# edited\n', { flag: 'a' });
  await bench.start();
  await until('the safe state', () => !psu.sim.outputOn);
  await expect
    .poll(async () => runOf(id).then((run) => [run.verdict, verdictsOf(run)]))
    .toEqual(['error', 'done done']);
  expect((await start('crash')).error).toMatchObject({
    code: 'not_approved',
    message: expect.stringContaining('other profiles'),
  });
});
