import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { decodeJoinToken } from '#contracts/join-token';
import { Command, ROOT, run, type Env } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PASSWORD, PROBE, safeMark, type TestBench } from '../support/lab.ts';

const SAFE = 999;
const PASSPHRASE = 'a long passphrase\n';
const WEBHOOK_PATH = 'a-private-path';

const scratch = fileScratch();
const folder = scratch.folder();
const [file, lastGrant, delayedGrant] = ['backup', 'last-grant', 'delayed-grant'].map((name) =>
  join(folder, name),
);
// Larger than a page takes, with all that Postgres's text for a row has to escape.
const awkward = { note: `("a,b") \\ \n\t\0 {é😀} ${'x'.repeat(20_000)}` };
const content = randomBytes(700_000);
let lab: Lab;
let bench: TestBench;
let before: any;

/** A new database whose owner is no superuser, as at a hosted service. */
async function emptyDatabase(name: string): Promise<Env> {
  await lab.postgres.query(`CREATE ROLE ${name} LOGIN`);
  await lab.postgres.query(`CREATE DATABASE ${name} OWNER ${name}`);
  return {
    DATABASE_URL: lab.postgres.url.replace('postgres@localhost/postgres', `${name}@localhost/${name}`),
  };
}

const dump = ({ DATABASE_URL }: Env) =>
  execFileSync('pg_dump', [DATABASE_URL], { encoding: 'utf8', maxBuffer: 1e8 });

/** The backup, unpacked by the system's tar, changed, and packed again. */
function repacked(change: (manifest: any, unpacked: string) => void): string {
  const [unpacked, copy] = [scratch.folder(), join(scratch.folder(), 'copy')];
  const names = execFileSync('tar', ['-xvzf', file, '-C', unpacked]);
  const path = join(unpacked, 'benchgate-backup.json');
  const manifest = JSON.parse(readFileSync(path, 'utf8'));
  change(manifest, unpacked);
  writeFileSync(path, JSON.stringify(manifest));
  execFileSync('tar', ['-czf', copy, '-C', unpacked, '-T', '-'], { input: names });
  return copy;
}

beforeAll(async () => {
  // Shows the grants that the gateway sends, and can put an earlier one in their place.
  const tap = join(folder, 'tap.mjs');
  writeFileSync(
    tap,
    `import fs from 'node:fs';
     import { Link } from '${ROOT}dist/apps/gateway/src/links/link.js';
     const { dispatch } = Link.prototype;
     Link.prototype.dispatch = function (call, ...rest) {
       fs.writeFileSync('${lastGrant}', call.grant);
       if (fs.existsSync('${delayedGrant}')) call.grant = fs.readFileSync('${delayedGrant}', 'utf8');
       return dispatch.call(this, call, ...rest);
     };`,
  );
  lab = await Lab.start(scratch, { env: { NODE_OPTIONS: `--import ${tap}` } });
  let alice;
  [bench, alice] = await Promise.all([
    lab.addBench('lab-1', [{ ...PROBE, safeState: [safeMark(SAFE)] }]),
    lab.person('alice'),
  ]);
  const ci = await lab.service('ci');
  await lab.call('probe__mark', { n: 1 }, ci);
  const asked = await lab.call('probe__erase', { n: 2 }, ci);
  expect(asked.error.code).toBe('confirmation_required');
  await lab.call('no_such_tool', awkward);
  const webhook = { url: `${lab.url}/${WEBHOOK_PATH}`, events: ['quarantined'] };
  before = {
    alice,
    ci,
    grant: readFileSync(lastGrant, 'utf8'),
    job: await lab.script('await mcp.sleep(300_000)', { background: true, timeout_ms: 400_000 }, ci),
    artifact: await lab.upload(content),
    invitation: (await lab.rest('POST /users', { user: 'bob' })).invitation,
    joinToken: (await lab.rest('POST /benches', { bench: 'lab-2' })).joinToken,
    webhookSecret: (await lab.rest('POST /webhooks', webhook)).secret,
    booking: await lab.reserve({ bench: 'lab-1', minutes: 5, start: new Date(Date.now() + 86_400_000) }, ci),
    ca: await (await fetch(`${lab.url}/ca.pem`)).text(),
    history: await lab.history(),
  };

  const backup = new Command(['backup', file, '--data-dir', lab.dataDir], { DATABASE_URL: lab.postgres.url });
  while (backup.child.exitCode === null) await lab.call('probe__mark', { n: 3, ms: 20 }, ci);
  expect([await backup.exited, backup.stderr]).toEqual([0, '']);
});

it('keeps every secret out of a dump of the database', () => {
  const text = dump({ DATABASE_URL: lab.postgres.url });
  const secrets = [
    readFileSync(join(lab.dataDir, 'secret'), 'utf8'),
    ...[lab.tokens.admin, before.ci, before.alice.token, before.alice.session.split('=')[1], PASSWORD],
    ...[before.invitation, before.joinToken, decodeJoinToken(before.joinToken).secret],
    ...[before.webhookSecret, WEBHOOK_PATH, before.grant, 'PRIVATE KEY'],
  ];
  const spellings = secrets.flatMap((secret) => [secret, Buffer.from(secret).toString('hex')]);
  expect(spellings.filter((secret) => text.includes(secret))).toEqual([]);
  for (const table of ['secrets', 'signing_keys', 'webhooks']) {
    const rows = new RegExp(`^COPY public.${table} .*\\n([^]*?)\\n\\\\\\.$`, 'm').exec(text)[1].split('\n');
    const headers = rows.map((row) => JSON.parse(atob(/\t(eyJ[\w-]+)\.\./.exec(row)[1])));
    expect(headers).toEqual(rows.map(() => ({ alg: 'dir', enc: 'A256GCM' })));
  }
});

it('writes a file that only its owner can read, and replaces none', async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await run(['backup', file, '--data-dir', lab.dataDir])).stderr).toMatch(/replaces no file/);
});

it('refuses a file that is cut, damaged, newer or fails half way, and changes nothing', async () => {
  const env = await emptyDatabase('untouched');
  const bytes = readFileSync(file);
  const written = (changed: Uint8Array) => {
    const path = join(scratch.folder(), 'copy');
    writeFileSync(path, changed);
    return path;
  };
  const middle = bytes.length >> 1;
  const spoilLastPage = (_, unpacked) =>
    writeFileSync(join(unpacked, 'tables', readdirSync(join(unpacked, 'tables')).sort().at(-1)), '["(1)"]');
  const cases: [string, RegExp][] = [
    [written(bytes.subarray(0, -1)), /cut short, damaged/],
    [written(bytes.with(middle, bytes[middle] ^ 1)), /cut short, damaged/],
    [repacked((manifest) => manifest.migrations.push('9999_later')), /newer benchgate/],
    [repacked((manifest) => delete manifest.secret), /Set BENCHGATE_SECRET/],
    [repacked(spoilLastPage), /The restore failed/],
  ];
  const dataDir = scratch.folder();
  const results = await Promise.all(
    cases.map(([path]) => run(['restore', path, '--data-dir', dataDir], env)),
  );
  expect(results).toMatchObject(
    cases.map(([, reason]) => ({ code: 1, stderr: expect.stringMatching(reason) })),
  );
  expect(dump(env)).not.toMatch(/CREATE TABLE/);
  expect(
    readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((each) => each.isFile()),
  ).toEqual([]);
});

describe('a restore in place', () => {
  let lostCall: string;

  beforeAll(async () => {
    lostCall = (await lab.call('probe__mark', { n: 4 }, before.ci)).callId;
    await lab.rest('PATCH /users/alice', { disabled: true });
    await lab.gateway.stop();
    const args = ['restore', file, '--data-dir', lab.dataDir];
    const env = { DATABASE_URL: lab.postgres.url };
    expect((await run(args, env)).stderr).toMatch(/not empty/);
    await lab.postgres.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
    rmSync(join(lab.dataDir, 'artifacts'), { recursive: true });
    expect(await run(args, env)).toMatchObject({ code: 0, stdout: expect.stringMatching(/users \(4\)/) });
    before.admin = lab.tokens.admin;
    lab.tokens.admin = (await lab.recover('admin')).token;
    await lab.startGateway();
  });

  it('has the history up to the backup, then a gap, and verifies', async () => {
    const history = await lab.history();
    expect(history).toEqual(expect.arrayContaining(before.history));
    expect(history.find(({ tool }) => tool === 'no_such_tool').arguments).toEqual(awkward);
    expect(history.map(({ id }) => id)).not.toContain(lostCall);
    expect(history.filter(({ tool }) => tool === 'history_gap')).toMatchObject([{ via: 'shell' }]);
    expect(await lab.rest('GET /audit/verify')).toMatchObject({ ok: true, problems: [] });
    await expect(lab.postgres.query('DELETE FROM audit_rows')).rejects.toThrow(/append-only/);
  });

  it('has the artifacts and the CA', async () => {
    expect(content.equals(await (await lab.download(before.artifact.artifact_id)).bytes())).toBe(true);
    expect(await (await fetch(`${lab.url}/ca.pem`)).text()).toBe(before.ca);
  });

  it('lets nobody in whom an admin has not reviewed', async () => {
    const refusal = async (credential: string) =>
      (await lab.rest('GET /status', undefined, credential)).error.message;
    for (const token of [before.admin, before.ci, before.alice.token])
      expect(await refusal(token)).toMatch(/suspended/);
    expect(await refusal(before.alice.session)).toMatch(/revoked/);
    await expect(lab.signIn('/session', { user: 'alice', password: PASSWORD })).rejects.toThrow(/suspended/);
    await expect(
      lab.signIn('/invitation', { invitation: before.invitation, password: PASSWORD }),
    ).rejects.toThrow(/unknown/);
    expect(await lab.postgres.query('SELECT FROM confirmations')).toEqual([]);
    expect(await lab.postgres.query('SELECT FROM benches WHERE join_expires_at > now()')).toEqual([]);
  });

  it('reinstates a token with its user, who still has their booking', async () => {
    const [{ id, suspended }] = (await lab.rest('GET /tokens?user=ci')).tokens;
    expect(suspended).toBe(true);
    const mistyped = await lab.rest('POST /reinstatements', { tokens: [id], users: ['nobody'] });
    expect(mistyped.error.code).toBe('not_found');
    expect((await lab.cli(['token', 'list', '--user', 'ci'])).stdout).toMatch(/SUSPENDED/);
    expect((await lab.cli(['token', 'reinstate', id])).stdout).toMatch(/user reinstate ci/);
    expect(await lab.codeOf('get_status', {}, before.ci)).toBe('unauthenticated');
    await lab.cli(['user', 'reinstate', 'ci']);
    expect(await lab.codeOf('get_status', {}, before.ci)).toBe('ok');
    expect(await lab.reservation(before.booking.id, before.ci)).toMatchObject({ state: 'booked' });
    expect(await lab.codeOf('get_status', {}, before.alice.token)).toBe('unauthenticated');
  });

  it('P4: the edge links again, ends its job, makes its bench safe, and refuses a grant from before', async () => {
    await bench.reaches('online');
    await expect.poll(() => bench.marks().slice(-2)).toEqual([4, SAFE]);
    await expect.poll(() => lab.outcomeOf(before.job.jobId)).toMatch(/interrupted|cancelled|hold_ended/);
    expect((await lab.jobEnd(before.job.jobId, before.ci)).state).toMatch(/failed|cancelled/);
    expect(await lab.codeOf('probe__mark', { n: 5 }, before.ci)).toBe('ok');
    const generationOf = (grant: string) => Number(decodeJwt(grant).generation);
    expect(generationOf(readFileSync(lastGrant, 'utf8'))).toBeGreaterThan(generationOf(before.grant));
    writeFileSync(delayedGrant, before.grant);
    expect(await lab.codeOf('probe__mark', { n: 6 }, before.ci)).toBe('invalid_grant');
    expect(bench.marks().slice(-3)).toEqual([4, SAFE, 5]);
  });
});

it('moves into the embedded database and back, encrypted and without the secret', async () => {
  const [embedded, last, second] = [scratch.folder(), scratch.folder(), join(folder, 'second')];
  expect(await run(['restore', file, '--data-dir', embedded])).toMatchObject({ code: 0 });
  const secret = { BENCHGATE_SECRET: readFileSync(join(embedded, 'secret'), 'utf8') };
  const written = await run(['backup', second, '--encrypt', '--data-dir', embedded], secret, PASSPHRASE);
  expect(written).toMatchObject({ code: 0, stdout: expect.stringMatching(/does not hold BENCHGATE_SECRET/) });
  expect(readFileSync(second, 'latin1').slice(0, 40)).toMatch(/^age-encryption.org\/v1\n-> scrypt/);

  const env = await emptyDatabase('moved');
  const args = ['restore', second, '--data-dir', last];
  const [wrong, right] = await Promise.all([
    run(args, { ...env, ...secret }, 'another passphrase\n'),
    run(args, { ...env, ...secret }, PASSPHRASE),
  ]);
  expect(wrong.stderr).toMatch(/passphrase is wrong/);
  expect([right.code, existsSync(join(last, 'secret'))]).toEqual([0, false]);

  const recovered = await run(['recover', 'admin', '--json', '--data-dir', last], { ...env, ...secret });
  const gateway = new Command(['gateway', '--json', '--port', '0', '--grpc-port', '0', '--data-dir', last], {
    ...env,
    ...secret,
  });
  scratch.defer(() => gateway.stop('SIGKILL'));
  lab.url = (await gateway.ready()).url;
  lab.tokens.admin = JSON.parse(recovered.stdout).token;
  expect(await lab.rest('GET /audit/verify')).toMatchObject({ ok: true, problems: [] });
  expect(await lab.history()).toEqual(expect.arrayContaining(before.history));
  expect(content.equals(await (await lab.download(before.artifact.artifact_id)).bytes())).toBe(true);
});
