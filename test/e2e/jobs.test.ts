import { beforeAll, expect, it } from 'vitest';
import { Command } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { CLIENTS, openSession, postMcp, textOf, toolCall } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
beforeAll(async () => {
  lab = await Lab.start(scratch, { env: { BENCHGATE_JOB_AFTER_MS: '1000' } });
  bench = await lab.addBench('lab-1', [PROBE]);
});

const getJob = (job_id: string, token?: string, wait_seconds = 0) =>
  lab.call('get_job', { job_id, wait_seconds }, token);

it.each(CLIENTS)(
  'a slow tool becomes a job with progress and a result, in revision $era',
  async ({ connect }) => {
    const client = await connect(lab);
    const { job_id, state } = (await client.call('probe__count', { to: 80 })).structuredContent;
    expect(state).toBe('running');
    expect((await client.call('get_job', { job_id })).structuredContent).toMatchObject({
      state: 'running',
      progress: { total: 80 },
    });
    expect((await client.call('get_job', { job_id, wait_seconds: 30 })).structuredContent).toMatchObject({
      state: 'done',
      tool: 'probe__count',
      result: 80,
    });
    expect(await lab.outcomeOf(job_id)).toBe('ok');
  },
);

it('the command line waits for the result of a job', async () => {
  expect(await lab.cli(['call', 'probe__count', '{"to":50}'])).toMatchObject({
    code: 0,
    stdout: '50\n',
    stderr: expect.stringMatching(/as job/),
  });
});

it('a job stops at its next step when its own user cancels it, and nobody else can see or cancel it', async () => {
  const [mine, theirs] = [await lab.service('mine'), await lab.service('theirs')];
  const { jobId } = await lab.call('probe__count', { to: 900 }, mine);
  const narrow = (await lab.rest('POST /tokens', { name: 'narrow', benches: ['elsewhere'] }, mine)).token;
  for (const token of [theirs, lab.tokens.admin, narrow]) {
    for (const tool of ['get_job', 'cancel_job'])
      expect((await lab.call(tool, { job_id: jobId }, token)).error.code).toBe('not_found');
  }
  expect((await getJob(jobId, mine)).result.state).toBe('running');
  await lab.call('cancel_job', { job_id: jobId }, mine);
  expect((await getJob(jobId, mine, 10)).result).toMatchObject({
    state: 'cancelled',
    error: { code: 'interrupted' },
  });
});

it('a read-only token cannot cancel a write', async () => {
  const { jobId } = await lab.call('probe__mark', { n: 0, ms: 1500 });
  const { token } = await lab.rest('POST /tokens', { name: 'reader', readOnly: true });
  expect((await lab.call('cancel_job', { job_id: jobId }, token)).error.code).toBe('forbidden');
  expect((await getJob(jobId, token, 30)).result.state).toBe('done');
});

it('a JWT that cannot follow a job waits for the result, even past its own expiry, and reads only its own part of the history', async () => {
  const { token } = await lab.rest('POST /tokens/exchange', {
    tools: ['probe__count', 'get_history'],
    minutes: 0.05,
  });
  const call = async (name: string, args: object) =>
    JSON.parse(
      textOf(
        (await (await postMcp(lab, toolCall(1, name, args), { authorization: `Bearer ${token}` })).json())
          .result,
      ),
    );
  const { entries } = await call('get_history', { limit: 1000 });
  expect(new Set(entries.map(({ tool }) => tool))).toEqual(new Set(['probe__count', 'get_history']));
  expect(await call('probe__count', { to: 120 })).toBe(120);
});

it("the command line goes on waiting for a job through the gateway's restart", async () => {
  const command = new Command(['call', 'probe__count', '{"to":100}'], {
    BENCHGATE_URL: lab.url,
    BENCHGATE_TOKEN: lab.tokens.admin,
  });
  await until('the job', () => command.stderr.includes('as job'));
  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  expect([await command.exited, command.stdout]).toEqual([0, '100\n']);
  await bench.reaches('online');
});

it("a job's whole result survives the gateway's death", async () => {
  const args = { ms: 3000, text: 'x'.repeat(5000) };
  const { jobId } = await lab.call('probe__echo', args);
  await lab.gateway.stop('SIGKILL');
  await new Promise((resolve) => setTimeout(resolve, 2000));
  await lab.startGateway();
  expect((await getJob(jobId, undefined, 30)).result).toMatchObject({ state: 'done', result: args });
  await bench.reaches('online');
});

it('another user cannot use an MCP session, or cancel its call, by knowing its id', async () => {
  const session = await openSession(lab);
  const stolen = { ...session, authorization: `Bearer ${await lab.service('thief')}` };
  const busy = lab.call('probe__mark', { n: 1, ms: 600 });
  await until('the first call', () => bench.marks().includes(1));
  const queued = postMcp(lab, toolCall(7, 'probe__mark', { n: 2 }), session);
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 7 } };
  const attempts = [
    postMcp(lab, cancel, stolen),
    postMcp(lab, toolCall(1, 'probe__echo'), stolen),
    fetch(lab.mcpUrl, { headers: stolen }),
  ];
  expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([404, 404, 404]);
  await busy;
  expect(textOf((await (await queued).json()).result)).toMatch(/^2$|job_id/);
  await expect.poll(() => bench.marks()).toEqual([0, 1, 2]);
});
