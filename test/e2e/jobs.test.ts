import { beforeAll, expect, it } from 'vitest';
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
  await expect.poll(() => bench.marks()).toEqual([1, 2]);
});
