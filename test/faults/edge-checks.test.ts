import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateKeyPair, UnsecuredJWT, decodeJwt } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { PROBE, TestBench } from '../support/lab.ts';
import { until } from '../support/scratch.ts';
import { ScriptedGateway } from '../support/scripted-gateway.ts';

const scratch = fileScratch();
let gateway: ScriptedGateway;
let bench: TestBench;
let lastMark = 0;

beforeAll(async () => {
  gateway = await ScriptedGateway.start(scratch);
  bench = new TestBench({ scratch } as any, 'lab-1');
  bench.configure([{ ...PROBE, serial: 'BOARD1', deny: ['echo'] }]);
  bench.launch(['--join', gateway.joinToken]);
  await until('the link', () => gateway.links > 0);
});

/** The outcome's code, and how many times the board saw the call. */
async function attempt(grant: string | Promise<string>, changes: object = {}): Promise<[string, number]> {
  const n = ++lastMark;
  const { code } = await gateway.call({ grant: await grant, arguments: JSON.stringify({ n }), ...changes });
  return [code, bench.marks().filter((mark) => mark === n).length];
}

describe('P1: the edge', () => {
  it("runs a call with a valid grant, by the gateway's clock and not its own", async () => {
    expect(await attempt(gateway.grant())).toEqual(['ok', 1]);
  });

  it.each<[string, () => string | Promise<string>]>([
    ['missing', () => ''],
    ['expired', () => gateway.grant({ exp: gateway.now() / 1000 - 1 })],
    ['endless', () => gateway.grant({ exp: undefined })],
    ['long-lived', () => gateway.grant({ exp: gateway.now() / 1000 + 3600 })],
    ['forged', async () => gateway.grant({}, { key: (await generateKeyPair('EdDSA')).privateKey })],
    ['unsigned', async () => new UnsecuredJWT(decodeJwt(await gateway.grant())).encode()],
    ['of another type', () => gateway.grant({}, { header: { typ: 'at+jwt' } })],
    ['from another issuer', () => gateway.grant({ iss: 'urn:other' })],
    ["for another bench's audience", () => gateway.grant({ aud: 'edge:other' })],
    ['for another bench', () => gateway.grant({ edge_id: 'other' })],
    ['for another tool', () => gateway.grant({ tools_allow: ['probe/count'] })],
    ['for another device', () => gateway.grant({ tools_allow: ['twin/mark'] })],
    ['for another call', () => gateway.grant({ call_id: randomUUID() })],
    ['for reading only', () => gateway.grant({ write_allow: false })],
  ])('refuses a grant that is %s', async (_, grant) => {
    expect(await attempt(grant())).toEqual(['invalid_grant', 0]);
  });

  it('checks the expiry of a grant that it has already verified', async () => {
    const exp = gateway.now() / 1000 + 2;
    const grant = await gateway.grant({ exp });
    expect(await attempt(grant)).toEqual(['ok', 1]);
    await sleep(exp * 1000 - gateway.now() + 500);
    expect(await attempt(grant)).toEqual(['invalid_grant', 0]);
  });

  it('runs a dangerous tool only if the grant says so', async () => {
    const erase = (danger_allow: boolean) =>
      attempt(gateway.grant({ tools_allow: ['probe/erase'], danger_allow }), { tool: 'erase' });
    expect([await erase(false), await erase(true)]).toEqual([
      ['invalid_grant', 0],
      ['ok', 1],
    ]);
  });

  it('applies bench.yaml and the schema for itself, whatever the grant allows', async () => {
    expect(await attempt(gateway.grant({ tools_allow: ['probe/echo'] }), { tool: 'echo' })).toEqual([
      'forbidden',
      0,
    ]);
    expect(await attempt(gateway.grant(), { arguments: '{"n":"1"}' })).toEqual(['invalid_arguments', 0]);
  });

  it("applies an admin's override for itself", async () => {
    gateway.send({ overrides: '{"probe":["ma*"]}' });
    expect(await attempt(gateway.grant())).toEqual(['forbidden', 0]);
    gateway.send({ overrides: '{}' });
    expect(await attempt(gateway.grant())).toEqual(['ok', 1]);
  });

  it('trusts no gateway but the one in its join token', async () => {
    const impostor = await ScriptedGateway.start(scratch);
    const other = new TestBench({ scratch } as any, 'lab-2');
    other.configure([]);
    expect(await other.launch(['--join', gateway.joinToken, '--gateway', impostor.address]).exited).toBe(1);
    expect(other.edge.stderr).toMatch(/certificate/);
  });
});

it('P8: the edge refuses a call that was meant for another board', async () => {
  expect(await attempt(gateway.grant(), { serial: 'BOARD2' })).toEqual(['device_changed', 0]);
});

describe('P3: the edge', () => {
  it('refuses a call that comes late', async () => {
    const grant = await gateway.grant();
    const [{ at: firstCallAt }] = gateway.outcomes;
    await sleep(Math.max(0, firstCallAt + 5600 - gateway.now()));
    expect(await attempt(grant, { sentAt: gateway.now() - 5500 })).toEqual(['not_run', 0]);
  });

  it('runs a call that comes twice once, even with a restart in between', async () => {
    const n = ++lastMark;
    const call = {
      id: randomUUID(),
      grant: await gateway.grant(),
      arguments: JSON.stringify({ n }),
      sentAt: gateway.now(),
    };
    const sendAgain = async () => {
      await gateway.call(call);
      // The queue is in order, so once this has run the repeat has had its chance.
      await attempt(call.grant);
    };
    await gateway.call(call);
    await sendAgain();
    expect(gateway.outcomes.filter(({ callId }) => callId === call.id)).toHaveLength(1);

    await bench.edge.stop('SIGKILL');
    bench.launch();
    await until('the new link', () => gateway.links > 1);
    expect(await attempt(call.grant)).toEqual(['device_reset', 0]);
    await sendAgain();
    expect(bench.marks().filter((mark) => mark === n)).toHaveLength(1);
  });
});

describe('P4: the edge', () => {
  const handOver = (id: string, changes = {}) => gateway.order({ hold: { ...gateway.hold, id, ...changes } });

  it('refuses a call that was delayed past a handover, even if the same user holds the bench again', async () => {
    const delayed = await gateway.grant();
    await handOver('second');
    expect(await attempt(delayed)).toEqual(['hold_ended', 0]);
    expect(await attempt(gateway.grant({ hold_id: 'first' }))).toEqual(['hold_ended', 0]);
    expect(await attempt(gateway.grant())).toEqual(['ok', 1]);
  });

  it("refuses a write without a hold, and another's read while the bench is held", async () => {
    expect(await attempt(gateway.grant({ hold_id: undefined }))).toEqual(['hold_ended', 0]);
    const read = async (sub: string) => {
      const grant = await gateway.grant({ sub, hold_id: undefined, tools_allow: ['probe/count'] });
      return (await gateway.call({ grant, tool: 'count', arguments: '{"to":0}' })).code;
    };
    expect([await read('another'), await read('someone')]).toEqual(['hold_ended', 'ok']);
  });

  it("ends a hold at its time by the gateway's clock, unless it has stored an extension", async () => {
    await handOver('third', { endsAt: gateway.now() + 1500 });
    await handOver('third', { endsAt: gateway.now() + 4000 });
    const grant = await gateway.grant();
    await sleep(1700);
    expect(await attempt(grant)).toEqual(['ok', 1]);
    await until('the end', () => !gateway.status.hold);
    expect(await attempt(grant)).toEqual(['hold_ended', 0]);
  });
});

describe('P9: the edge', () => {
  const stop = (untilResumed: boolean) =>
    gateway.order({ stop: { id: randomUUID(), by: 'someone', untilResumed } });

  it('refuses a write that was delayed past a Stop', async () => {
    await gateway.order({ hold: { ...gateway.hold, id: 'stopped' } });
    const delayed = await gateway.grant();
    await stop(false);
    expect(await attempt(delayed)).toEqual(['hold_ended', 0]);
    expect(await attempt(gateway.grant())).toEqual(['ok', 1]);
  });

  it('is not resumed by someone who has not seen the latest Stop', async () => {
    await stop(true);
    const seen = gateway.status.generation;
    await stop(true);
    await gateway.order({ resumeGeneration: seen });
    expect(await attempt(gateway.grant())).toEqual(['bench_stopped', 0]);
    await gateway.order({ resumeGeneration: gateway.status.generation });
    expect(await attempt(gateway.grant())).toEqual(['device_reset', 0]);
    expect(await attempt(gateway.grant())).toEqual(['ok', 1]);
  });
});
