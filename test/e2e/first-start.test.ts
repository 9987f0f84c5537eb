import { expect, it } from 'vitest';
import { Command, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Postgres } from '../support/postgres.ts';
import { until } from '../support/scratch.ts';

const MIGRATION_LOCK = 0x6267_0001;

const scratch = fileScratch();

it('gives gateways that start together one schema, CA, key and admin; an older one refuses a newer schema', async () => {
  const postgres = await Postgres.start(scratch);
  const args = ['gateway', '--json', '--port', '0', '--grpc-port', '0', '--data-dir', scratch.folder()];
  const env = { DATABASE_URL: postgres.url };

  // Both are let go at the same moment.
  const gate = await postgres.connect();
  await gate.query(`SELECT pg_advisory_lock(${MIGRATION_LOCK})`);
  const gateways = [1, 2].map(() => new Command(args, env));
  for (const gateway of gateways) scratch.defer(() => gateway.stop('SIGKILL'));
  await until(
    'all to wait',
    async () => (await gate.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount === gateways.length,
  );
  await gate.end();

  const ready = await Promise.all(gateways.map((gateway) => gateway.ready()));
  const tokens = ready.flatMap((each) => each.tokens.admin ?? []);
  expect(tokens).toHaveLength(1);
  const headers = { authorization: `Bearer ${tokens[0]}` };
  const fromAll = (path: string) =>
    Promise.all(ready.map(async ({ url }) => (await fetch(url + path, { headers })).text()));
  for (const path of ['/ca.pem', '/.well-known/jwks.json']) expect(new Set(await fromAll(path)).size).toBe(1);
  for (const table of ['users', 'tokens', 'signing_keys'])
    expect(await postgres.query(`SELECT FROM ${table}`)).toHaveLength(1);
  for (const text of await fromAll('/api/v1/audit/verify'))
    expect(JSON.parse(text)).toMatchObject({ ok: true });

  await postgres.query("INSERT INTO migrations VALUES ('9999_later')");
  expect(await run(args, env)).toMatchObject({ code: 1, stderr: expect.stringMatching(/newer benchgate/) });
});
