import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { CLIENTS, textOf, type TestClient } from '../support/mcp-clients.ts';
import { FIXTURES, RelayedBench } from '../support/relayed/relayed-bench.ts';
import { strictClientProblems } from '../support/strict-clients.ts';

const scratch = fileScratch();
const notesFile = join(scratch.folder(), 'notes');
const noted = (line: string) =>
  readFileSync(notesFile, 'utf8')
    .split('\n')
    .filter((each) => each === line).length;
function isRunning(pid: number): boolean {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
const EVERYTHING = {
  command: process.execPath,
  args: [`${ROOT}node_modules/.bin/mcp-server-everything`, 'stdio'],
};

let lab: Lab;
let bench: RelayedBench;
/** The gateway's names for server-everything's tools. */
let named: Record<string, string>;

beforeAll(async () => {
  lab = await Lab.start(scratch);
  const fixtures = {
    ...FIXTURES,
    args: [...FIXTURES.args, '--stubborn'],
    env: { NOTES: notesFile },
    timeoutMs: 5000,
  };
  bench = await RelayedBench.add(
    lab,
    'lab-1',
    [
      { name: 'everything', mcp: { ...EVERYTHING, trustHints: true } },
      { name: 'fixtures', mcp: fixtures },
      { name: 'absent', mcp: { command: 'no-such-program' } },
    ],
    { EDGE_SECRET: 'hunter2' },
  );
  const { devices } = await lab.rest('GET /capabilities?instrument_id=everything');
  named = Object.fromEntries(devices[0].tools.map(({ bareName, name }: any) => [bareName, name]));
});

describe('server-everything', () => {
  async function inspect(...args: string[]): Promise<any> {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [
        ...[`${ROOT}node_modules/.bin/mcp-inspector`, '--cli', lab.mcpUrl.href, '--transport', 'http'],
        ...['--header', `Authorization: Bearer ${lab.tokens.admin}`, ...args],
      ],
      { env: { PATH: process.env.PATH, HOME: scratch.folder() } },
    );
    return JSON.parse(stdout);
  }

  it("is listed and called by MCP Inspector's CLI, on record", async () => {
    const { tools } = await inspect('--method', 'tools/list');
    expect(tools.map(({ name }: any) => name)).toContain('everything__echo');
    expect(tools.flatMap(strictClientProblems)).toEqual([]);
    const result = await inspect(
      '--method',
      'tools/call',
      '--tool-name',
      named['get-sum'],
      '--tool-arg',
      'a=2',
      'b=3',
    );
    expect(textOf(result)).toMatch(/^The sum.* 5/);
    await expect
      .poll(async () => (await lab.history()).find(({ id }) => id === result._meta.callId))
      .toMatchObject({ bench: 'lab-1', arguments: { a: 2, b: 3 }, outcome: 'ok' });
  });

  describe.each(CLIENTS)('over revision $era', ({ connect }) => {
    let client: TestClient;
    beforeAll(async () => {
      client = await connect(lab);
      await client.list();
    });

    it('passes on pictures and links among other blocks', async () => {
      const { content, structuredContent } = await client.call(named['get-tiny-image']);
      expect(content.map(({ type }: any) => type)).toEqual(['text', 'image', 'text']);
      expect(Buffer.from(content[1].data, 'base64').toString('latin1', 1, 4)).toBe('PNG');
      expect(structuredContent).toBeUndefined();
      const links = await client.call(named['get-resource-links'], { count: 2 });
      expect(links.content.filter(({ type }: any) => type === 'resource_link')).toHaveLength(2);
    });

    it('gives structured content that fits the listed schema', async () => {
      const result = await client.call(named['get-structured-content'], { location: 'Chicago' });
      expect(result.structuredContent).toEqual({
        ...JSON.parse(textOf(result)),
        humidity: expect.any(Number),
      });
    });

    it('passes on progress', async () => {
      const seen: number[] = [];
      const onprogress = ({ progress }: any) => seen.push(progress);
      await client.call(named['trigger-long-running-operation'], { duration: 0.3, steps: 3 }, { onprogress });
      expect(seen.slice(0, 2)).toEqual([1, 2]);
    });
  });

  it('gives plain values to REST, the command line and scripts', async () => {
    expect(await lab.call('everything__echo', { message: 'hi' })).toEqual({
      callId: expect.any(String),
      bench: 'lab-1',
      device: 'everything',
      result: 'Echo: hi',
    });
    expect((await lab.cli(['call', 'everything__echo', '{"message":"hi"}'])).stdout).toContain('Echo: hi');
    const { result } = await lab.script(`
      const weather = await mcp.tools['get-structured-content']({ location: 'Chicago' });
      const picture = await mcp.devices.everything['get-tiny-image']({});
      return [await mcp.tools.echo({ message: 'hi' }), typeof weather.humidity, picture.content[1].mimeType];`);
    expect(result).toEqual(['Echo: hi', 'number', 'image/png']);
  });
});

describe('a server that the edge starts', () => {
  it('starts once, beside bench.yaml, with its own variables and none of the secrets of the edge', async () => {
    const { cwd, env } = (await lab.call('fixtures__whoami')).result;
    expect([noted('started'), cwd, env.NOTES]).toEqual([1, bench.folder, notesFile]);
    expect(JSON.stringify(env)).not.toMatch(/hunter2|BENCHGATE/);
  });

  it('says why one cannot start, and doctor asks for no board', async () => {
    expect(await bench.device('absent')).toMatchObject({
      state: 'failed',
      detail: expect.stringMatching(/no-such-program ENOENT/),
    });
    expect(await run(['doctor', '--config', join(bench.folder, 'bench.yaml')])).toMatchObject({ code: 0 });
  });

  it('follows its list as it changes', async () => {
    await lab.call('fixtures__test_trigger_tool_change');
    await expect.poll(async () => (await lab.call('fixtures__added_1')).result).toBe('New.');
  });

  it('is told of a cancelled job', async () => {
    const { jobId } = await lab.script('await mcp.tools.wait({})', { background: true });
    await expect.poll(() => noted('waiting')).toBe(1);
    await lab.rest(`DELETE /jobs/${jobId}`);
    await expect.poll(() => noted('cancelled')).toBe(1);
    expect((await lab.jobEnd(jobId)).state).toBe('cancelled');
    await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('ok');
  });

  it('P3: dies in a call, which is not sent again, and comes back as a reset device', async () => {
    expect(await lab.codeOf('fixtures__crash')).toBe('outcome_unknown');
    await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('device_reset');
    expect(await lab.codeOf('fixtures__whoami')).toBe('ok');
    expect(noted('crash')).toBe(1);
  });

  it('P9: is ended by a Stop that finds a call running, since it might ignore the cancel', async () => {
    const { pid } = (await lab.call('fixtures__whoami')).result;
    const outcome = lab.codeOf('fixtures__wait');
    await expect.poll(() => noted('waiting')).toBe(2);
    await lab.call('stop_bench', { bench: 'lab-1' });
    expect(await outcome).toBe('outcome_unknown');
    await expect.poll(() => isRunning(pid)).toBe(false);
    await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('ok');
  });

  it('P7: is replaced when a call outlives its deadline, even if it ignores SIGTERM', async () => {
    const { pid } = (await lab.call('fixtures__whoami')).result;
    expect(await lab.codeOf('fixtures__wait')).toBe('timeout');
    await expect.poll(() => lab.codeOf('fixtures__whoami')).toBe('device_reset');
    expect(isRunning(pid)).toBe(false);
  });

  it('dies with an edge that is killed', async () => {
    const { pid } = (await lab.call('fixtures__whoami')).result;
    expect(isRunning(pid)).toBe(true);
    await bench.edge.stop('SIGKILL');
    await expect.poll(() => isRunning(pid)).toBe(false);
  });
});
