import { cpSync } from 'node:fs';
import { createRemoteJWKSet } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { decodeJoinToken } from '#contracts/join-token';
import { EdgeServiceClient, LinkRequest } from '#contracts/link';
import { dial } from '#contracts/dial';
import { fileScratch } from '../support/file-scratch.ts';
import { COUNTERS, Lab, PROBE, TestBench } from '../support/lab.ts';

const scratch = fileScratch();
let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start(scratch, { env: { BENCHGATE_LINK_SILENCE_MS: '3000' } });
});

const invite = async (bench: string, replace = false) =>
  (await lab.rest('POST /benches', { bench, replace })).joinToken;

async function failedStart(name: string, flags: string[]): Promise<string> {
  const bench = new TestBench(lab, name);
  bench.configure([]);
  await bench.launch(flags).exited;
  return bench.edge.stderr;
}

/** The same key and configuration on another PC. */
function copyOf(bench: TestBench): TestBench {
  const copy = new TestBench(lab, bench.name);
  cpSync(bench.folder, copy.folder, { recursive: true });
  return copy;
}

describe('joining', () => {
  it('takes the one line that `bench add` prints, once', async () => {
    const { stdout } = await lab.cli(['bench', 'add', 'first']);
    const [, token] = /^benchgate edge --config bench\.yaml --join (\S+)\n$/.exec(stdout);
    const bench = new TestBench(lab, 'first');
    bench.configure([]);
    await bench.start(['--join', token]);
    expect(await failedStart('first', ['--join', token])).toMatch(/already been used/);
    expect((await lab.cli(['bench', 'add', 'first'])).stderr).toMatch(/^conflict: .*--replace/);

    for (const flags of [[], ['--join', token]]) {
      expect(await bench.edge.stop()).toBe(0);
      await bench.start(flags);
    }
  });

  it('says what is wrong with a token', async () => {
    const token = await invite('second');
    expect(await failedStart('second', [])).toMatch(/has not joined/);
    expect(await failedStart('second', ['--join', token.slice(0, -9)])).toMatch(/not a whole join token/);
    expect(await failedStart('third', ['--join', token])).toMatch(
      /is for bench second, but bench.yaml names third/,
    );
    await lab.postgres.query("UPDATE benches SET join_expires_at = now() WHERE name = 'second'");
    expect(await failedStart('second', ['--join', token])).toMatch(/has expired/);
  });

  it('keeps a second edge out of a data folder', async () => {
    const bench = await lab.addBench('locked', []);
    await bench.launch().exited;
    expect(bench.edge.stderr).toMatch(/another edge running/);
  });

  it('publishes the keys that sign grants, without their private parts', async () => {
    const keys = createRemoteJWKSet(new URL('/.well-known/jwks.json', lab.url));
    await keys.reload();
    expect(keys.jwks().keys).toEqual([
      {
        kty: 'OKP',
        crv: 'Ed25519',
        alg: 'EdDSA',
        use: 'sig',
        kid: expect.any(String),
        x: expect.any(String),
      },
    ]);
  });
});

describe('the handshake', () => {
  it.each([
    ['a newer protocol', { minProtocol: 7, maxProtocol: 9 }, /Upgrade the gateway/],
    ['an older protocol', { minProtocol: 0, maxProtocol: 0 }, /Upgrade the edge/],
    ['a wrong proof', { minProtocol: 1, maxProtocol: 9 }, /does not know this key/],
  ])('refuses %s', async (_, range, message) => {
    const [{ id }] = await lab.postgres.query("SELECT id FROM benches WHERE name = 'first'");
    const client = dial(decodeJoinToken(await invite('unused')), EdgeServiceClient);
    const stream = client.link();
    stream.on('data', () =>
      stream.write(LinkRequest.create({ hello: { edgeId: id, proof: Buffer.alloc(64), ...range } })),
    );
    expect(await new Promise((resolve) => stream.on('error', ({ details }) => resolve(details)))).toMatch(
      message,
    );
    client.close();
  });
});

describe('a link', () => {
  it('is dropped by the gateway when the edge freezes, and comes back', async () => {
    const bench = await lab.addBench('frozen', [PROBE]);
    await lab.reserve({ bench: 'frozen' });
    bench.edge.child.kill('SIGSTOP');
    const { error } = await lab.call('probe__mark', { n: 1, bench: 'frozen' });
    expect(error).toMatchObject({ code: 'outcome_unknown', message: expect.stringContaining(error.callId) });
    expect((await lab.call('probe__mark', { n: 2, bench: 'frozen' })).error.code).toBe('bench_offline');
    bench.edge.child.kill('SIGCONT');
    await bench.reaches('online');
    await expect.poll(() => lab.outcomeOf(error.callId)).not.toBe('outcome_unknown');
    expect(bench.marks()).toEqual((await lab.outcomeOf(error.callId)) === 'ok' ? [1] : []);
  });

  it('is dropped by the edge when the gateway freezes, and comes back', async () => {
    const bench = await lab.addBench('patient', [PROBE]);
    lab.gateway.child.kill('SIGSTOP');
    await expect.poll(() => bench.edge.stderr).toMatch(/nothing heard for 3000 ms/);
    lab.gateway.child.kill('SIGCONT');
    await expect.poll(async () => (await lab.call('probe__echo', { bench: 'patient' })).result).toEqual({});
  });

  it('gives way to a newer one when it is stale', async () => {
    const stale = await lab.addBench('moved', [PROBE]);
    const fresh = copyOf(stale);
    stale.edge.child.kill('SIGSTOP');
    await fresh.start();
    expect((await lab.call('probe__mark', { n: 5, bench: 'moved' })).result).toBe(5);
    expect([stale.marks(), fresh.marks()]).toEqual([[], [5]]);
  });

  it('is cut when its bench is removed', async () => {
    const bench = await lab.addBench('removed', []);
    expect((await lab.cli(['bench', 'remove', 'removed'])).code).toBe(0);
    await expect.poll(() => bench.edge.stderr).toMatch(/does not know this key/);
    expect((await bench.status()).error.code).toBe('not_found');
  });
});

describe('P8', () => {
  it('quarantines a bench that two live edges claim, until an admin clears it', async () => {
    const original = await lab.addBench('cloned', [PROBE]);
    const clone = copyOf(original);
    clone.launch();
    await original.reaches('quarantined');
    expect((await lab.call('probe__mark', { n: 1, bench: 'cloned' })).error.code).toBe('bench_quarantined');

    await original.edge.stop();
    original.launch(['--join', await invite('cloned', true)]);
    await expect.poll(() => clone.edge.stderr).toMatch(/does not know this key/);
    await lab.cli(['bench', 'clear', 'cloned']);
    await original.reaches('online');
    await lab.call('probe__mark', { n: 2, bench: 'cloned' });
    expect([original.marks(), clone.marks()]).toEqual([[2], []]);
  });

  it('does not send a write meant for an offline bench to its twin', async () => {
    const [gone, twin] = [await lab.addBench('twin-a', [COUNTERS]), await lab.addBench('twin-b', [COUNTERS])];
    await gone.edge.stop();
    await gone.reaches('offline');
    const step = async (where: object) =>
      (await lab.call('counters__counter2_step', { direction: 'up', ...where })).error.code;
    expect(await step({})).toBe('ambiguous_target');
    expect(await step({ bench: 'twin-a' })).toBe('bench_offline');
    expect(twin.boardLog()).toEqual([]);
  });

  it('does not send a write to the twin of an app that has no tools for now', async () => {
    const [empty, twin] = [await lab.addBench('empty-a', [PROBE]), await lab.addBench('empty-b', [PROBE])];
    const token = await lab.service('narrow', { benches: ['empty-*'] });
    await lab.call('probe__retire_all', { bench: empty.name }, token);
    await lab.release({}, token);
    await expect.poll(async () => (await empty.status()).devices[0].tools).toEqual([]);
    expect((await lab.call('probe__mark', { n: 1 }, token)).error.code).toBe('ambiguous_target');
    expect(twin.marks()).toEqual([]);
  });

  it('asks which device is meant on a bench that has two of a kind', async () => {
    const bench = await lab.addBench('pair', [
      { ...PROBE, name: 'left' },
      { ...PROBE, name: 'right' },
    ]);
    expect((await lab.call('probe__mark', { n: 1, bench: 'pair' })).error.message).toMatch(
      /pair\/left, pair\/right/,
    );
    expect(await lab.call('probe__mark', { n: 2, bench: 'pair/right' })).toMatchObject({
      device: 'right',
      result: 2,
    });
    expect(bench.marks()).toEqual([2]);
  });
});

it('records a change of labels or risks in bench.yaml', async () => {
  const bench = await lab.addBench('relabelled', [PROBE], { labels: { room: 'a' } });
  await bench.edge.stop();
  bench.configure([{ ...PROBE, risk: { erase: 'write' } }], { labels: { room: 'b' } });
  await bench.start();
  const { entries } = await lab.rest('GET /audit?bench=relabelled&tool=configure_bench');
  expect(entries[0].arguments).toEqual({
    labels: { from: { room: 'a' }, to: { room: 'b' } },
    'probe/erase risk': { from: 'dangerous', to: 'write' },
  });
});
