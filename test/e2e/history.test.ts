import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { decodeJwt } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { Command } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE } from '../support/lab.ts';
import { postMcp, toolCall } from '../support/mcp-clients.ts';

const scratch = fileScratch();
const env: Record<string, string> = {};
let lab: Lab;
let reader: string;
beforeAll(async () => {
  lab = await Lab.start(scratch, { env });
  await lab.addBench('lab-1', [PROBE]);
  reader = await lab.service('reader');
  for (let n = 0; n < 25; n++) await lab.call('probe__echo', { n }, reader);
  await lab.call('probe__mark', {}, reader);
  await lab.call('probe__erase', { n: 1 });
  await lab.release();
});

const list = async (flags: string, token?: string) =>
  JSON.parse((await lab.cli(['audit', 'list', '--json', ...flags.split(' ')], token)).stdout);
const verify = async () => lab.cli(['audit', 'verify']);

describe('reading', () => {
  it.each([
    ['--user reader --tool probe__echo', 25],
    ['--bench lab-1 --outcome failed', 2],
    ['--user reader --outcome invalid_arguments', 1],
    ['--user reader --outcome ok --since 1h', 25],
    ['--user reader --until 1h', 0],
    ['--risk dangerous', 1],
    ['--via edge --tool enrol_bench', 1],
    ['--outcome pending', 0],
  ])('filters by %s', async (flags, count) => {
    expect(await list(flags)).toHaveLength(count);
  });

  it('pages without a gap or a repeat while entries are added', async () => {
    const seen = [];
    for (let before = ''; before !== undefined; await lab.call('probe__echo', { n: 'new' })) {
      const page = await lab.rest(`GET /audit?tool=probe__echo&limit=10${before && `&before=${before}`}`);
      seen.push(...page.entries.map((entry) => entry.arguments.n));
      before = page.next;
    }
    expect(seen).toEqual([...Array(25).keys()].reverse());
  });

  it('keeps a page small when arguments are large, and loses nothing by it', async () => {
    for (let n = 0; n < 12; n++)
      await lab.call('probe__voltage', { value: 1, padding: 'x'.repeat(1_000_000) });
    expect((await lab.rest('GET /audit?tool=probe__voltage')).entries.length).toBeLessThan(12);
    expect(await list('--tool probe__voltage')).toHaveLength(12);
  });

  it('shows a user only their own entries, and a narrowed token only its own', async () => {
    const { entries } = (await lab.call('get_history', { limit: 1000 }, reader)).result;
    expect(new Set(entries.map(({ user }) => user))).toEqual(new Set(['reader']));
    expect((await lab.call('get_history', { user: 'admin' }, reader)).error.code).toBe('forbidden');
    const { token } = await lab.rest('POST /tokens', { name: 'narrow', benches: ['elsewhere'] }, reader);
    expect((await lab.rest('GET /audit', undefined, token)).entries).toEqual([]);
  });

  it('refuses a time without a zone in the API', async () => {
    expect((await lab.rest('GET /audit?since=2027-01-02T15:00:00')).error.message).toMatch(/with its zone/);
  });

  it('tails new entries that fit', async () => {
    const tail = new Command(['audit', 'tail', '--json', '--user', 'reader'], {
      BENCHGATE_URL: lab.url,
      BENCHGATE_TOKEN: lab.tokens.admin,
    });
    scratch.defer(() => tail.stop());
    const lines = () =>
      tail.stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    await expect
      .poll(async () => (await lab.call('get_status', {}, reader)) && lines().length)
      .toBeGreaterThan(0);
    await lab.call('probe__echo', { whose: 'admin' });
    await lab.call('probe__echo', { ms: 1000 }, reader);
    const echoes = () =>
      lines()
        .filter(({ tool }) => tool === 'probe__echo')
        .map((entry) => [entry.arguments, entry.outcome]);
    await expect.poll(() => echoes().at(-1)).toEqual([{ ms: 1000 }, 'ok']);
    expect(echoes().every(([args]) => args.ms)).toBe(true);
  });

  it('exports everything in order, and no cell becomes a formula', async () => {
    const formulas = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1'];
    await postMcp(
      lab,
      formulas.map((name, id) => toolCall(id, name)),
    );
    const exported = async (format: string) =>
      (await lab.cli(['audit', 'export', '--format', format])).stdout;
    const entries = (await exported('jsonl'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries.slice(0, -1)).toEqual((await list('--limit 9999')).reverse().slice(0, entries.length - 1));
    expect(entries.map(({ tool }) => tool)).toEqual(expect.arrayContaining(formulas));

    const rows = parse(await exported('csv'), { bom: true, columns: true });
    expect(rows.slice(0, entries.length).map(({ id }) => id)).toEqual(entries.map(({ id }) => id));
    expect(rows.flatMap(Object.values).filter((cell) => /^[=+\-@\t\r]/.test(cell))).toEqual([]);
  });
});

describe('audit verify', () => {
  /** As someone with the run of the database would. */
  const tamper = (sql: string) => lab.postgres.query(`SET session_replication_role = replica; ${sql}`);
  const newest = 'position > (SELECT max(position) - 2 FROM audit_rows)';

  beforeAll(async () => {
    await lab.call('probe__echo', { odd: 'a\0\ud800 é 😀' });
    await verify();
    await lab.postgres.query('CREATE TABLE untouched AS TABLE audit_rows');
  });

  it.each([
    [
      'an edited argument',
      `UPDATE audit_rows SET arguments = '{"n":99}' WHERE arguments = '{"n":7}'`,
      /row \d+ \(entry .*\) was edited/,
    ],
    [
      'an edited user',
      "UPDATE audit_rows SET user_name = 'admin' WHERE arguments = '{\"n\":7}'",
      /was edited/,
    ],
    [
      'an edited time',
      "UPDATE audit_rows SET at = at + interval '1 ms' WHERE position = 9",
      /row 9 .* was edited/,
    ],
    ['a deleted row', 'DELETE FROM audit_rows WHERE position = 9', /row 9 was deleted/],
    ['the oldest rows deleted', 'DELETE FROM audit_rows WHERE position < 4', /rows 1 to 3 were deleted/],
    ['the newest rows deleted', `DELETE FROM audit_rows WHERE ${newest}`, /rows \d+ to \d+ were deleted/],
    ['everything deleted', 'DELETE FROM audit_rows', /rows 1 to \d+ were deleted/],
    [
      'a forged chain',
      'INSERT INTO audit_rows (chain, position, id, at, hash) SELECT 77, 1, id, at, hash FROM audit_rows LIMIT 1',
      /Chain 77: .*forged/,
    ],
  ])('finds %s', async (_, sql, message) => {
    await tamper(sql);
    const result = await verify();
    await tamper('DELETE FROM audit_rows; INSERT INTO audit_rows TABLE untouched');
    expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
    expect(await verify()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^All \d+ rows are intact/),
    });
  });

  it('finds the newest rows deleted while the gateway was down, and a head that was rewritten to match', async () => {
    await lab.gateway.stop();
    await tamper(`DELETE FROM audit_rows WHERE ${newest}`);
    await lab.startGateway();
    expect((await verify()).stdout).toMatch(/Chain 1: rows \d+ to \d+ were deleted/);

    const heads = join(lab.dataDir, 'audit-heads');
    const head = join(
      heads,
      readdirSync(heads, { recursive: true }).find(
        (name) => name.endsWith('.jwt') && decodeJwt(readFileSync(join(heads, name), 'utf8')).chain === 1,
      ),
    );
    const genuine = readFileSync(head, 'utf8');
    writeFileSync(
      head,
      genuine.replace(/\..*\./, `.${Buffer.from('{"chain":1,"position":1}').toString('base64url')}.`),
    );
    expect((await verify()).stdout).toMatch(/not a head that this gateway signed/);
    rmSync(head);
    expect((await verify()).stdout).toMatch(/Chain \d has no signed head/);
    writeFileSync(head, genuine);
    await tamper('INSERT INTO audit_rows TABLE untouched ON CONFLICT DO NOTHING');
  });

  it('passes after retention, which leaves a checkpoint that cannot be moved', async () => {
    await lab.gateway.stop();
    const [{ days }] = await lab.postgres.query(
      `SELECT extract(epoch FROM now() - at) / 86400 AS days FROM audit_rows WHERE arguments = '{"n":0}'`,
    );
    env.BENCHGATE_AUDIT_RETENTION_DAYS = days;
    await lab.startGateway();
    await expect.poll(async () => (await list('--tool apply_retention')).length).toBe(1);
    expect(await list('--tool enrol_bench')).toEqual([]);
    expect((await verify()).code).toBe(0);

    await tamper(
      'DELETE FROM audit_rows WHERE chain = 1 AND position = (SELECT min(position) FROM audit_rows WHERE chain = 1)',
    );
    expect((await verify()).stdout).toMatch(/Chain 1: row \d+ was deleted/);
  });
});
