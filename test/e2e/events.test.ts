import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { request } from 'undici';
import { expect, it } from 'vitest';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { COUNTERS, headersFor } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const context = holdingLab({}, { one: [[SAFE_PROBE, COUNTERS]], secret: [[SAFE_PROBE]] });
const { user } = context;

async function listen(token: string, query = '') {
  const stop = new AbortController();
  context.lab.scratch.defer(() => stop.abort());
  const { body } = await fetch(`${context.lab.url}/api/v1/events?${query}`, {
    headers: headersFor(token),
    signal: stop.signal,
  });
  const stream = {
    updates: [] as any[],
    hasEnded: false,
    all: (key: string) => stream.updates.flatMap((update) => update[key] ?? []),
  };
  createInterface(Readable.fromWeb(body))
    .on('line', (line) => line && stream.updates.push(JSON.parse(line.slice('data: '.length))))
    .on('error', () => (stream.hasEnded = true));
  await until('the first event', () => stream.updates.length);
  return stream;
}

const mark = (n: number, token: string, bench = 'one') =>
  context.lab.call('probe__mark', { n, bench }, token);

it("shows only the caller's benches and calls, and of another's write only that a setting is stale", async () => {
  const [mine, theirs] = [await user({ benches: ['one'] }), await user()];
  await mark(111, mine.token);
  await context.lab.release({}, mine.token);
  const stream = await listen(mine.token, 'calls=true&watch=one');
  expect(stream.updates[0].lastCalls[0]).toMatchObject({
    tool: 'probe__mark',
    arguments: { n: SAFE },
    user: null,
  });
  await mark(777_001, theirs.token, 'secret');
  await mark(777_002, theirs.token);
  await until('the news', () => stream.all('forget').length);
  expect(stream.all('benches').at(-1)).toMatchObject({ name: 'one', hold: { user: theirs.name } });
  expect(Object.keys(stream.all('benches').at(-1).hold).sort()).toEqual(['endsAt', 'id', 'kind', 'user']);
  expect(JSON.stringify(stream.updates)).not.toMatch(/secret|"n":77700/);
  expect(new Set(stream.all('calls').map((call) => call.user))).toEqual(new Set([mine.name]));
  expect((await listen(mine.token, 'watch=secret')).updates[0]).toEqual({
    benches: [expect.anything()],
    removed: [],
  });
  expect(
    (await context.lab.rest(`GET /events?calls=true&user=${theirs.name}`, undefined, mine.token)).error.code,
  ).toBe('forbidden');
});

it('gives live state only to those who may make every read', async () => {
  const [whole, part] = [
    await listen((await user()).token, 'watch=one'),
    await listen((await user({ tools: ['counter1_read'] })).token, 'watch=one'),
  ];
  await until('two states', () => whole.all('states').length > 1);
  expect([whole.all('states').at(-1).counters.counters.enabled, part.all('states')]).toEqual([true, []]);
});

it('agrees with the history on every filter, also for a call that began before it', async () => {
  const { name, token } = await user();
  const slow = context.lab.call('probe__mark', { n: 5, ms: 1000, bench: 'one' }, token);
  await until('the slow call', () => context.benches.one.marks().includes(5));
  const filters = [
    '',
    'outcome=failed',
    'outcome=ok&risk=write',
    'parent=none',
    'tool=probe__echo',
    'bench=secret',
    'via=rest',
  ];
  const streams = await Promise.all(
    filters.map((filter) => listen(context.lab.tokens.admin, `calls=true&user=${name}&${filter}`)),
  );
  await slow;
  await context.lab.script('await mcp.tools.echo(); await mcp.tools.mark({})', { bench: 'secret' }, token);
  for (const [index, filter] of filters.entries()) {
    const { entries } = await context.lab.rest(`GET /audit?user=${name}&${filter}`);
    const latest = () =>
      [...new Map(streams[index].all('calls').map((call) => [call.id, call])).values()].sort((a, b) =>
        a.id < b.id ? 1 : -1,
      );
    await expect.poll(latest, { message: filter }).toEqual(entries);
  }
});

it('keeps a pending call in view through a flood of quick ones, and says when it ends', async () => {
  const { name, token } = await user();
  const stream = await listen(token, `calls=true&outcome=pending&user=${name}`);
  const { jobId } = await context.lab.script(
    'for (let n = 0; n < 500; n++) await mcp.tools.echo(); await mcp.sleep(2e4)',
    { bench: 'secret', background: true },
    token,
  );
  const outcomes = () =>
    stream
      .all('calls')
      .filter(({ id }) => id === jobId)
      .map(({ outcome }) => outcome);
  await expect.poll(outcomes).toEqual(['pending']);
  await context.lab.call('cancel_job', { job_id: jobId }, token);
  await expect.poll(outcomes).toEqual(['pending', 'interrupted']);
});

it('P6: drops a bench when a policy does, and ends with its token', async () => {
  const { name, token } = await user();
  const stream = await listen(token);
  await context.lab.rest('POST /policies', { effect: 'deny', user: name, benches: ['secret'] });
  await expect.poll(() => stream.all('removed')).toEqual(['secret']);
  await context.lab.rest(`PATCH /users/${name}`, { disabled: true });
  await expect.poll(() => stream.hasEnded).toBe(true);
});

it("refuses a session from another site's page, and serves the dashboard only to browsers", async () => {
  const { url } = context.lab;
  const cookie = await context.lab.adminSession();
  const statusOf = async (path: string, headers: object) =>
    (await request(url + path, { headers: { cookie, ...headers } })).statusCode;
  expect(await statusOf('/api/v1/me', { 'sec-fetch-site': 'same-origin' })).toBe(200);
  for (const headers of [
    { 'sec-fetch-site': 'same-site' },
    { 'sec-fetch-site': 'cross-site' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
  ])
    expect(await statusOf('/api/v1/me', headers)).toBe(403);
  const paths = ['/benches/one', '/.well-known/unknown', '/api/v1/unknown', '/assets/unknown.js'];
  expect(await Promise.all(paths.map((path) => statusOf(path, { accept: 'text/html' })))).toEqual([
    200, 404, 404, 404,
  ]);
  expect(await statusOf('/register', { accept: 'application/json' })).toBe(404);
  expect((await fetch(url)).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

it('P3: runs a request once, however often it comes with one Idempotency-Key', async () => {
  const [{ token }, marks] = [await user(), context.watch('one')];
  const headers = { ...headersFor(token), 'content-type': 'application/json', 'idempotency-key': 'k' };
  const send = () =>
    fetch(`${context.lab.url}/api/v1/tools/probe__mark`, {
      method: 'POST',
      headers,
      body: '{"n":1,"bench":"one"}',
    });
  expect([(await send()).status, (await (await send()).json()).error.code, marks()]).toEqual([
    200,
    'outcome_unknown',
    [1],
  ]);
});
