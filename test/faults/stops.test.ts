import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeCodeApp } from '../support/code-app.ts';
import { run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { PROBE, safeMark } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
const broken = join(scratch.folder(), 'broken');
const start = `if (process.getBuiltinModule('fs').existsSync('${broken}')) throw new Error('broken');`;
const FRAIL = 801;

const site = holdingLab(
  {},
  {
    a: [[SAFE_PROBE]],
    b: [[SAFE_PROBE]],
    bare: [[PROBE]],
    rack: [
      [{ name: 'frail', app: writeCodeApp(scratch, { start }), simulate: true }, PROBE],
      {
        safeState: [
          { device: 'frail', tool: 'run', args: { code: `await port.writeRegister(0, ${FRAIL})` } },
          { device: 'probe', ...safeMark(SAFE) },
        ],
      },
    ],
  },
);
const { user, watch } = site;
const mark = (n: number, token?: string, more = {}) =>
  site.lab.codeOf('probe__mark', { n, bench: 'a', ...more }, token);
const stop = (args = {}, token?: string) => site.lab.rest('POST /stop', args, token);

/** Starts calls, and keeps them from taking a hold for the length of `meanwhile`. */
async function keptWaiting(
  calls: () => Promise<string>[],
  meanwhile: () => Promise<unknown>,
): Promise<string[]> {
  const { postgres } = site.lab;
  const blocker = await postgres.connect();
  await blocker.query('BEGIN; LOCK reservations');
  const codes = calls();
  await until(
    'the blocked hold',
    async () => (await postgres.query('SELECT 1 FROM pg_locks WHERE NOT granted'))[0],
  );
  await meanwhile().finally(() => blocker.end());
  return Promise.all(codes);
}

it('P9: a write that was still waiting for its hold does not run after a Stop', async () => {
  const { token } = await user();
  const marks = watch('a');
  expect(
    await keptWaiting(
      () => [mark(1, token)],
      () => stop({ bench: 'a' }),
    ),
  ).toEqual(['hold_ended']);
  expect([await mark(2, token), marks()]).toEqual(['ok', [SAFE, 2]]);
});

it('every call made before its user heard of a reset is refused, whoever heard first', async () => {
  const { lab } = site;
  const [holder, guest] = [await user(), await user()];
  await mark(1, holder.token);
  await lab.rest('POST /reservations/invite', { user: guest.name }, holder.token);
  await stop({ bench: 'a' });
  const marks = watch('a');
  expect(await lab.codeOf('probe__echo', { bench: 'a' }, guest.token)).toBe('device_reset');
  // A token's first call notes the bench as its choice, and so waits for the database.
  const { token } = await lab.rest('POST /tokens', { name: 'second' }, holder.token);
  const inParallel = () =>
    keptWaiting(
      () => [2, 3, 4].map((n) => mark(n, token)),
      () => lab.rest('GET /status'),
    );
  expect([await inParallel(), await mark(5, token)]).toEqual([Array(3).fill('device_reset'), 'ok']);
  await lab.release({}, holder.token);
  expect([await mark(6, token), await mark(7, holder.token), marks()]).toEqual([
    'device_reset',
    'ok',
    [5, SAFE, 7],
  ]);
});

it("with no bench it stops all that its user holds, with any token, and is in each one's history", async () => {
  const { lab } = site;
  const { name, token } = await user();
  await lab.reserve({ benches: ['a', 'b'] }, token);
  const other = await lab.rest('POST /tokens', { name: 'at the desk' }, token);
  expect(await stop({}, other.token)).toMatchObject({ benches: ['a', 'b'], safe: true });
  for (const bench of ['a', 'b'])
    expect((await lab.rest(`GET /audit?user=${name}&tool=stop_bench&bench=${bench}`)).entries).toHaveLength(
      1,
    );
});

it('says by either route that a device has no safe state', async () => {
  const atThePc = (action: string) =>
    run(['edge', action, '--data-dir', join(site.benches.bare.folder, 'state')]);
  for (const answer of [await site.lab.cli(['stop', 'bare', '--once']), await atThePc('stop')])
    expect(answer).toMatchObject({ code: 1, stdout: expect.stringMatching(/probe has no safe state/) });
  await atThePc('resume');
});

it('a device that is away holds up no other, is not called safe, and is made safe when it is back, even after a restart', async () => {
  const { lab, benches } = site;
  writeFileSync(broken, '');
  await lab.call('code__run', { code: 'process.exit()' });
  const marks = watch('rack');
  let answer;
  void stop({ bench: 'rack' }).then((given) => (answer = given));
  await expect.poll(marks).toEqual([SAFE]);
  expect((await lab.rest('GET /audit?bench=rack&tool=code__run&via=edge')).entries).toEqual([]);
  await expect.poll(() => answer).toMatchObject({ safe: false });

  await lab.rest('POST /reservations/force-release', { bench: 'rack', reason: 'it is broken' });
  await benches.rack.edge.stop();
  rmSync(broken);
  benches.rack.launch();
  await expect.poll(() => marks().slice(-2)).toEqual([FRAIL, SAFE]);

  await expect.poll(async () => (await benches.rack.status()).linkedSince).toBeDefined();
  const { id } = await lab.rest('POST /maintenance', { bench: 'rack', hands_on: true });
  const { next } = await lab.reservation(id, undefined, 'while=booked&wait_seconds=30');
  expect([next, (await benches.rack.status()).state]).toEqual([
    'The edge has let go of its devices.',
    'quarantined',
  ]);
});

it('P9: reaches the other devices while an app is still starting after a restart', async () => {
  const { lab } = site;
  const slow = join(scratch.folder(), 'slow');
  const app = writeCodeApp(scratch, {
    start: `while (process.getBuiltinModule('fs').existsSync('${slow}')) await sleep(50);`,
  });
  const bench = await lab.addBench('slow', [
    { name: 'code', app, simulate: true, safeState: [] },
    SAFE_PROBE,
  ]);
  await mark(1, undefined, { bench: 'slow' });
  writeFileSync(slow, '');
  await bench.edge.stop('SIGKILL');
  await bench.start();
  await stop({ bench: 'slow' });
  expect([bench.marks(), (await bench.status()).devices[0].state]).toEqual([[1, SAFE], 'starting']);
});

it('a Stop for an offline bench outlives the gateway', async () => {
  const { lab, benches } = site;
  const marks = watch('b');
  await benches.b.edge.stop();
  await stop({ bench: 'b', until_resumed: true });
  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  expect((await benches.b.status()).stopPending).toBe(true);
  await benches.b.start();
  await expect
    .poll(async () => [marks(), (await benches.b.status()).stopPending])
    .toEqual([[SAFE], undefined]);
  expect(await mark(1, undefined, { bench: 'b' })).toBe('bench_stopped');
});
