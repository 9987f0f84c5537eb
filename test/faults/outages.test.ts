import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let lastMark = 0;
beforeAll(async () => {
  lab = await Lab.start(scratch);
  bench = await lab.addBench('lab-1', [PROBE]);
});

const mark = (n: number, ms?: number) =>
  lab.call('probe__mark', { n, ms }).catch(() => ({ error: { code: 'disconnected' } }));
const entries = async () => new Map((await lab.history()).map((entry) => [entry.arguments.n, entry]));
const outcomeOf = async (n: number) => (await entries()).get(n)?.outcome;
const serving = () => until('the bench to serve', async () => (await lab.call('probe__echo')).result);

/** One call that is running on the board, and one that waits behind it. */
async function midCall(ms: number) {
  await serving();
  const [running, queued] = [++lastMark, ++lastMark];
  const answers = [mark(running, ms)];
  await until('the first call', () => bench.marks().includes(running));
  answers.push(mark(queued));
  await until('the second intent', () => outcomeOf(queued));
  return { running, queued, answers: Promise.all(answers) };
}

/** Resolves once the gateway has settled what earlier links left open. */
async function restartAndSettle(): Promise<void> {
  await bench.edge.stop();
  const since = new Date();
  await bench.start();
  await until(
    'the settling',
    async () => (await lab.postgres.query('SELECT 1 FROM benches WHERE settled_at > $1', [since]))[0],
  );
}

describe('P2', () => {
  it('with Postgres stopped, calls are refused and the board sees nothing', async () => {
    await lab.postgres.stop();
    const refused = [++lastMark, ++lastMark];
    const codes = [(await mark(refused[0])).error.code];
    await until('readiness to fail', async () => (await fetch(`${lab.url}/readyz`)).status === 503);
    codes.push((await mark(refused[1])).error.code);
    expect(codes).toEqual([expect.stringMatching(/unavailable$/), expect.stringMatching(/unavailable$/)]);

    await lab.postgres.resume();
    await serving();
    expect(bench.marks()).toEqual([]);
    expect([await outcomeOf(refused[0]), await outcomeOf(refused[1])]).toEqual(codes);
  });

  it('the board sees nothing until the intent is committed', async () => {
    const blocker = await lab.postgres.connect();
    await blocker.query('BEGIN; LOCK audit_rows');
    const n = ++lastMark;
    const answer = mark(n);
    await until(
      'the blocked insert',
      async () => (await lab.postgres.query('SELECT 1 FROM pg_locks WHERE NOT granted'))[0],
    );
    await sleep(300);
    expect(bench.marks()).not.toContain(n);
    await blocker.end();
    expect((await answer).result).toBe(n);
  });

  it('an outcome that neither Postgres nor the gateway survived is resent from the journal', async () => {
    const n = ++lastMark;
    const answer = mark(n, 1000);
    await until('the call', () => bench.marks().includes(n));
    await lab.postgres.stop();
    expect((await answer).result).toBe(n);
    await lab.gateway.stop('SIGKILL');
    await bench.edge.stop('SIGKILL');

    await lab.postgres.resume();
    await lab.startGateway();
    expect(await outcomeOf(n)).toBe('pending');
    await bench.start();
    await expect.poll(() => outcomeOf(n)).toBe('ok');
  });

  it('the history refuses to be changed', async () => {
    for (const sql of [
      "UPDATE audit_rows SET outcome = 'ok'",
      'DELETE FROM audit_rows',
      'TRUNCATE audit_rows',
    ]) {
      await expect(lab.postgres.query(sql)).rejects.toThrow(/append-only/);
    }
  });
});

describe('P3', () => {
  it('after the edge is killed mid-call, the history tells what may have run from what did not', async () => {
    const { running, queued, answers } = await midCall(20_000);
    await bench.edge.stop('SIGKILL');
    expect((await answers).map(({ error }) => error.code)).toEqual(['outcome_unknown', 'outcome_unknown']);

    await bench.start();
    await expect.poll(() => outcomeOf(queued)).toBe('not_run');
    expect((await entries()).get(running)).toMatchObject({
      outcome: 'outcome_unknown',
      detail: expect.stringMatching(/edge stopped while/),
    });
    expect(bench.marks().filter((n) => n >= running)).toEqual([running]);
  });

  it('after the gateway is killed mid-call, the history gains the true outcomes', async () => {
    const { running, queued } = await midCall(1500);
    await lab.gateway.stop('SIGKILL');
    await lab.startGateway();
    await expect
      .poll(async () => [await outcomeOf(running), await outcomeOf(queued)])
      .toEqual(['ok', expect.stringMatching(/cancelled|not_run/)]);
    expect(bench.marks().filter((n) => n >= running)).toEqual([running]);
  });

  it('an edge that lost its journal records a gap, and vouches for nothing', async () => {
    const { running, answers } = await midCall(20_000);
    await bench.edge.stop('SIGKILL');
    await answers;
    rmSync(join(bench.folder, 'state', 'journal.jsonl'));
    for (let link = 0; link < 2; link++) {
      await restartAndSettle();
      expect(await outcomeOf(running)).toBe('outcome_unknown');
    }
    expect((await lab.history()).map(({ tool }) => tool)).toContain('history_gap');
  });

  it('an old copy of the bench PC does not vouch for what the original did', async () => {
    await bench.edge.stop();
    const [state, copy] = [join(bench.folder, 'state'), join(bench.folder, 'copy')];
    cpSync(state, copy, { recursive: true });
    await bench.start();
    const { running, answers } = await midCall(20_000);
    await bench.edge.stop('SIGKILL');
    await answers;
    cpSync(copy, state, { recursive: true });
    await restartAndSettle();
    expect(await outcomeOf(running)).toBe('outcome_unknown');
  });

  it('a call begun before a link came up is never both sent on it and settled as not run', async () => {
    await bench.edge.stop();
    const blocker = await lab.postgres.connect();
    await blocker.query('BEGIN; LOCK revisions');
    await until('a stale gateway', async () => (await fetch(`${lab.url}/readyz`)).status === 503);
    const edge = bench.launch();
    const calls: Promise<any>[] = [];
    const first = lastMark + 1;
    await until(
      'the link',
      () => calls.push(mark(++lastMark, 100)) && sleep(200, edge.stderr.includes('Linked')),
    );
    await blocker.end();
    await Promise.all(calls);
    const notRun = await lab.postgres.query("SELECT id FROM audit_rows WHERE outcome = 'not_run'");
    const history = await entries();
    const ran = bench
      .marks()
      .filter((n) => n >= first)
      .map((n) => history.get(n).id);
    expect(notRun.filter(({ id }) => ran.includes(id))).toEqual([]);
  });

  it('a call that outlasts a stopping gateway is answered with outcome_unknown and its id', async () => {
    await serving();
    const n = ++lastMark;
    const answer = mark(n, 11_000);
    await until('the call', () => bench.marks().includes(n));
    expect(await lab.gateway.stop()).toBe(0);
    const { error } = await answer;
    expect(error.code).toBe('outcome_unknown');
    await lab.startGateway();
    await expect.poll(() => lab.outcomeOf(error.callId)).toBe('ok');
  });

  it('under load and repeated kills, no step runs twice, and history and board agree', async () => {
    const first = lastMark + 1;
    const told = new Map<number, string>();
    let loading = true;
    const clients = Array.from({ length: 8 }, async () => {
      while (loading && lastMark < first + 8000) {
        const n = ++lastMark;
        const { error } = await mark(n);
        told.set(n, error?.code ?? 'ok');
        if (error) await sleep(100);
      }
    });
    for (const victim of ['edge', 'gateway', 'postgres', 'edge', 'gateway']) {
      const target = bench.marks().length + 100;
      await until('more steps', () => bench.marks().length > target);
      if (victim === 'edge') await bench.edge.stop('SIGKILL').then(() => bench.start());
      if (victim === 'gateway') await lab.gateway.stop('SIGKILL').then(() => lab.startGateway());
      if (victim === 'postgres') await lab.postgres.stop().then(() => lab.postgres.resume());
    }
    loading = false;
    await Promise.all(clients);

    const ran = bench.marks().filter((n) => n >= first);
    expect(new Set(ran).size).toBe(ran.length);
    const disagreements = async () => {
      const history = await entries();
      return [...told].filter(([n, answer]) => {
        const outcome = history.get(n)?.outcome;
        if (outcome === 'pending' || (answer === 'ok' && !ran.includes(n))) return true;
        if (outcome === 'outcome_unknown')
          return answer === 'ok' || !/edge stopped while/.test(history.get(n).detail);
        return (outcome === 'ok') !== ran.includes(n);
      });
    };
    await expect.poll(disagreements).toEqual([]);
    const repeated = 'SELECT id FROM audit_rows WHERE from_edge GROUP BY id HAVING count(*) > 1';
    expect(await lab.postgres.query(repeated)).toEqual([]);
  }, 120_000);
});
