import { beforeAll, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { RawServer, tool } from '../support/relayed/raw-server.ts';
import { RelayedBench } from '../support/relayed/relayed-bench.ts';
import { selfSigned } from '../support/relayed/self-signed.ts';
import { until } from '../support/scratch.ts';

const app = (id: string, ...names: string[]) =>
  [...names, 'run_javascript'].map((name) => tool(`app:${id}:${name}`));
const counters = (id: string) =>
  app(id, 'counter1_read', 'counter2_step', 'erase_flash', 'reset', 'outputs_off');
const scope = (id: string) => app(id, 'capture', 'reset');

const scratch = fileScratch();
let lab: Lab;
let bench: RelayedBench;
let platform: RawServer;
let engineer: string;

const reached = async (name: string, args = {}, token?: string) => {
  const { result, error } = await lab.call(name, args, token);
  return result ?? error.code;
};
const remarks = async () => (await bench.device('platform')).detail ?? '';

// FrontPanel Platform as its vendor describes it: self-signed HTTPS on localhost, and an id in every name.
beforeAll(async () => {
  platform = await new RawServer(await selfSigned()).start();
  scratch.defer(() => platform.stop());
  platform.tools = counters('a1');
  lab = await Lab.start(scratch);
  const device = {
    name: 'platform',
    mcp: { url: platform.url, headers: { 'X-Key': 'ours' } },
    risk: { '*_read': 'read-only', erase_flash: 'dangerous' },
    safeState: [{ tool: 'outputs_off' }],
  };
  bench = await RelayedBench.add(lab, 'lab-1', [device]);
  engineer = (await lab.person('engineer')).token;
  await lab.rest('POST /policies', { effect: 'deny', user: 'engineer', tools: ['counter2_step'] });
  await until('the stream of notices', () => platform.isHeard);
});

async function expectRulesToHold(id: string): Promise<void> {
  const { tools } = await lab.rest('GET /tools');
  const hints = tools
    .filter(({ name }: any) => name.startsWith('platform__'))
    .map(({ name, annotations }: any) => [name, annotations]);
  const write = { readOnlyHint: false, destructiveHint: false };
  expect(Object.fromEntries(hints)).toEqual({
    platform__counter1_read: { ...write, readOnlyHint: true },
    platform__counter2_step: write,
    platform__erase_flash: { ...write, destructiveHint: true },
    platform__outputs_off: write,
    platform__reset: write,
    platform__run_javascript: { ...write, destructiveHint: true },
  });
  const before = platform.calls.length;
  expect(await reached('platform__reset', {}, engineer)).toBe(`app:${id}:reset`);
  expect(await reached('platform__counter2_step', {}, engineer)).toBe('forbidden');
  expect(await reached('platform__erase_flash', {}, engineer)).toBe('confirmation_required');
  expect(await reached('platform__run_javascript', {}, engineer)).toBe('confirmation_required');
  expect(platform.calls).toHaveLength(before + 1);
}

it("publishes an app's tools without its id, under policies and risk settings", async () => {
  await expectRulesToHold('a1');
});

it("sends the server its own headers, and never a user's token", () => {
  expect(platform.received.at(-1)?.headers['x-key']).toBe('ours');
  expect(platform.received.some(({ headers }) => headers.authorization)).toBe(false);
  expect(JSON.stringify(platform.received)).not.toContain(engineer);
});

it('keeps all that when the app is launched again, and tells the holder', async () => {
  platform.offer(counters('b2'));
  await expect.poll(() => reached('platform__counter1_read', {}, engineer)).toBe('device_reset');
  await expectRulesToHold('b2');
});

it('keeps all that when the Platform itself restarts', async () => {
  await platform.stop();
  await bench.deviceIs('platform', 'failed');
  expect(await reached('platform__reset', {}, engineer)).toBe('device_unavailable');
  platform.tools = counters('c3');
  await platform.start();
  await bench.deviceIs('platform', 'ready');
  expect(await reached('platform__reset', {}, engineer)).toBe('device_reset');
  await expectRulesToHold('c3');
});

it('runs the safe state on the present launch', async () => {
  await lab.release({}, engineer);
  await expect.poll(() => platform.calls.at(-1)?.name).toBe('app:c3:outputs_off');
});

it('P8: uses neither of two apps for a name that both have, nor one in place of the other', async () => {
  platform.offer([...counters('c3'), ...scope('d4')]);
  await expect.poll(remarks).toMatch(/Left out reset: several running apps.*appWith/);
  expect(await reached('platform__reset')).toBe('unknown_tool');
  expect(await reached('platform__capture')).toBe('app:d4:capture');

  platform.offer(scope('e5'));
  await expect.poll(remarks).toMatch(/Left out reset: it belonged to an app with other tools/);
  expect(await reached('platform__reset')).toBe('unknown_tool');
});

it('refuses writes that its safe state could not undo', async () => {
  expect(await remarks()).toMatch(/^safeState cannot call outputs_off on platform/);
  expect((await lab.call('platform__capture')).error.message).toMatch(/^Nothing was run.*outputs_off/);
  platform.offer([...counters('f6'), ...scope('e5')]);
  await expect.poll(remarks).not.toMatch(/safeState/);
  await lab.release();
});

it('gives each app a device of its own with appWith', async () => {
  const mcp = (appWith: string) => ({ url: platform.url, appWith });
  await RelayedBench.add(lab, 'lab-2', [
    { name: 'counters', mcp: mcp('counter1_read'), deny: ['script'] },
    { name: 'scope', mcp: mcp('capture') },
  ]);
  expect(await reached('counters__reset')).toBe('app:f6:reset');
  expect(await reached('scope__reset')).toBe('app:e5:reset');
  expect(await reached('counters__run_javascript')).toBe('forbidden');
  const { error } = await lab.script('await mcp.devices.counters.reset({})', { bench: 'lab-2' });
  expect(error.code).toBe('script_error');
  expect(platform.calls.at(-1)?.name).toBe('app:e5:reset');
});

it('P8: remembers the tools of a server that is down when the edge starts, so no call lands on its twin', async () => {
  const twin = await new RawServer().start();
  scratch.defer(() => twin.stop());
  twin.tools = counters('z9');
  await RelayedBench.add(lab, 'lab-3', [{ name: 'platform', mcp: { url: twin.url } }]);
  await bench.edge.stop();
  await platform.stop();
  await bench.start();
  const { devices } = await lab.rest('GET /capabilities?bench=lab-1');
  expect(devices[0].state).toBe('failed');
  expect(devices[0].tools.map(({ name }: any) => name)).toContain('platform__counter2_step');
  expect(await reached('platform__counter2_step')).toBe('ambiguous_target');
  expect(await reached('platform__counter1_read', { bench: 'lab-1' })).toBe('device_unavailable');
  expect(twin.calls).toEqual([]);
});
