import { describe, expect, it } from 'vitest';
import { BENCHGATE, Command } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { Lab } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
const shared = Lab.start(scratch);

/** Prints what it was given, and runs until it is told to stop. */
const LINGER = `
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(signal === 'SIGTERM' ? 15 : 2));
  console.log(JSON.stringify({ ...process.env, pid: process.pid }));
  setInterval(() => {}, 1000);`;

async function setUp(name: string, own?: Lab) {
  const lab = own ?? (await shared);
  const bench = await lab.addBench(name, [SAFE_PROBE], { labels: { pool: name } });
  const token = await lab.service(`ci-${name}`);
  const reserve = (flags: string[], ...command: string[]) => {
    const wrapper = new Command(['reserve', '--labels', `pool=${name}`, ...flags, '--', ...command], {
      BENCHGATE_URL: lab.url,
      BENCHGATE_TOKEN: token,
    });
    scratch.defer(() => void wrapper.child.kill('SIGKILL'));
    return wrapper;
  };
  const linger = (flags: string[] = []) => reserve(flags, process.execPath, '-e', LINGER);
  const started = async (wrapper: Command) => {
    const env = JSON.parse(await until('the command', () => wrapper.stdout.endsWith('\n') && wrapper.stdout));
    scratch.defer(() => Promise.try(() => process.kill(env.pid, 'SIGKILL')).catch(() => undefined));
    return env;
  };
  return { lab, bench, token, reserve, linger, started };
}

describe.concurrent('benchgate reserve -- COMMAND', () => {
  it('frees the bench within a minute of being killed, even if the command goes on calling', async ({
    expect,
  }) => {
    const { lab, bench, linger, started } = await setUp('killed');
    const wrapper = linger();
    const { BENCHGATE_TOKEN, BENCHGATE_RESERVATION } = await started(wrapper);
    wrapper.child.kill('SIGKILL');
    const killedAt = Date.now();
    while (
      !(await lab.reservation(BENCHGATE_RESERVATION, BENCHGATE_TOKEN, 'while=active&wait_seconds=1')).error &&
      Date.now() - killedAt < 90_000
    )
      await lab.call('probe__echo', {}, BENCHGATE_TOKEN);
    const [{ end_reason, lapses_at }] = await lab.postgres.query('SELECT * FROM reservations WHERE id = $1', [
      BENCHGATE_RESERVATION,
    ]);
    expect([end_reason, lapses_at - killedAt < 55_000]).toEqual(['its command went away', true]);
    await expect.poll(() => bench.marks()).toEqual([SAFE]);
  }, 150_000);

  it('gives the command a bench, passes on its output and exit code, and releases', async ({ expect }) => {
    const { bench, reserve } = await setUp('plain');
    const wrapper = reserve(
      [],
      'sh',
      '-c',
      '"$0" "$1" call probe__mark \'{"n":7}\'; echo $BENCHGATE_BENCH; exit 3',
      process.execPath,
      BENCHGATE,
    );
    expect([await wrapper.exited, wrapper.stdout, bench.marks()]).toEqual([3, '7\nplain\n', [7, SAFE]]);
    const missing = reserve([], 'no-such-program');
    expect([await missing.exited, missing.stderr, (await bench.status()).hold]).toEqual([
      127,
      expect.stringMatching(/Cannot run/),
      undefined,
    ]);
  });

  it('keeps two jobs of one account apart, and passes on signals', async ({ expect }) => {
    const { lab, bench, token, linger, started } = await setUp('shared');
    const first = linger();
    const firstToken = (await started(first)).BENCHGATE_TOKEN;
    const second = linger();
    await until('the queue', () => second.stderr.includes('position 1'));
    const child = (await lab.rest('POST /tokens', { name: 'child' }, firstToken)).token;
    const mark = (n: number, credential: string) =>
      lab.codeOf('probe__mark', { n, bench: 'shared' }, credential);
    expect([await mark(1, firstToken), await mark(2, token), await mark(3, child)]).toEqual([
      'ok',
      'bench_reserved',
      'ok',
    ]);
    expect((await lab.release({ bench: 'shared' }, token)).error.code).toBe('not_found');

    expect(await first.stop('SIGTERM')).toBe(15);
    const secondToken = (await started(second)).BENCHGATE_TOKEN;
    expect([await mark(4, firstToken), await mark(5, child), await mark(6, secondToken)]).toEqual([
      'unauthenticated',
      'unauthenticated',
      'ok',
    ]);
    expect([await second.stop('SIGINT'), bench.marks()]).toEqual([2, [1, 3, SAFE, 6, SAFE]]);
  });

  it('leaves the queue when it is interrupted, or its time is up', async ({ expect }) => {
    const { lab, linger } = await setUp('taken');
    await lab.reserve({ bench: 'taken' });
    const [interrupted, impatient] = [linger(), linger(['--timeout', '1s'])];
    await until('the queue', () => interrupted.stderr.includes('Queued'));
    expect([await interrupted.stop('SIGTERM'), await impatient.exited, impatient.stderr]).toEqual([
      143,
      1,
      expect.stringMatching(/Gave up waiting.*held by admin/),
    ]);
    expect([
      (await lab.rest('GET /reservations?bench=taken')).total,
      interrupted.stdout + impatient.stdout,
    ]).toEqual([1, '']);
  });
});

it("a command keeps its bench through the gateway's restart", async () => {
  const lab = await Lab.start(scratch);
  const { bench, linger, started } = await setUp('steady', lab);
  const wrapper = linger();
  const { BENCHGATE_TOKEN } = await started(wrapper);
  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  await bench.reaches('online');
  expect(await lab.codeOf('probe__mark', { n: 1 }, BENCHGATE_TOKEN)).toBe('ok');
  expect([await wrapper.stop(), bench.marks()]).toEqual([15, [1, SAFE]]);
});
