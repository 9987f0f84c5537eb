import { execFile } from 'node:child_process';
import { beforeAll, expect, it } from 'vitest';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { FIXTURES, RelayedBench } from '../support/relayed/relayed-bench.ts';
import { startFixtureProxy } from './fixture-proxy.ts';

const scratch = fileScratch();
let url: string;

beforeAll(async () => {
  const lab = await Lab.start(scratch);
  await RelayedBench.add(lab, 'lab-1', [{ name: 'fixtures', mcp: FIXTURES }]);
  const { devices } = await lab.rest('GET /capabilities');
  // The gateway's resources are its own artifacts and jobs, so those stand in for the suite's.
  const artifact = async (data: string, format: string) =>
    `benchgate://artifacts/${(await lab.upload(data, undefined, `format=${format}`)).artifact_id}`;
  const { jobId } = await lab.script('return "The data of 123"', { background: true });
  await lab.jobEnd(jobId);
  url = await startFixtureProxy(
    lab,
    new Map([
      ...devices[0].tools.map(({ bareName, name }: any) => [bareName, name]),
      ['test_simple_prompt', 'first_session'],
      ['test://static-text', await artifact('Some text.', 'text')],
      ['test://static-binary', await artifact('\x01\x02', 'bytes')],
      ['test://template/123/data', `benchgate://jobs/${jobId}`],
    ]),
  );
});

// The suite fails for a failure that the file does not list, and for a listed one that passes.
it.each(['2025-11-25', '2026-07-28'])('passes the official suite for revision %s', async (revision) => {
  const args = [
    `${ROOT}node_modules/@modelcontextprotocol/conformance/dist/index.js`,
    ...['server', '--url', url, '--requirements', revision],
    ...['--expected-failures', `${ROOT}test/conformance/expected-failures.yaml`],
  ];
  const { failed, report } = await new Promise<{ failed: boolean; report: string }>((resolve) =>
    execFile(process.execPath, args, { cwd: scratch.folder() }, (error, stdout, stderr) =>
      resolve({ failed: error !== null, report: stdout + stderr }),
    ),
  );
  expect(failed, report).toBe(false);
  expect(report).toMatch(/✓ tools-call-mixed-content/);
});
