import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { extractText } from 'unpdf';
import { ROOT } from '../support/command.ts';
import { until, type Scratch } from '../support/scratch.ts';

/** Uses each part that finds files or native code at run time. */
export async function tryDemo(benchgate: string, scratch: Scratch): Promise<void> {
  const cwd = scratch.folder();
  const env = { PATH: process.env.PATH, HOME: cwd };
  const demo = spawn(benchgate, ['demo', '--port', '0'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(demo, 'exit');
  scratch.defer(() => demo.kill() && exited);
  let printed = '';
  demo.stdout.on('data', (text) => (printed += text));
  const [, password, url, token] = await until(
    'the demo',
    () => {
      assert.equal(demo.exitCode, null, 'The demo did not start');
      return /admin +password (\S+).*BENCHGATE_URL=(\S+) BENCHGATE_TOKEN=(\S+)\n/s.exec(printed);
    },
    120_000,
  );
  const cli = (...args: string[]) =>
    JSON.parse(
      execFileSync(benchgate, [...args, '--json'], {
        cwd,
        env: { ...env, BENCHGATE_URL: url, BENCHGATE_TOKEN: token },
        encoding: 'utf8',
      }),
    );

  await loadDashboard(url);
  assert.equal(typeof cli('call', 'counters__counter2_read', '--bench', 'fpga-1'), 'number');
  assert.equal(cli('call', 'keysight_34461a__measure_voltage_dc').unit, 'V');
  assert.equal(cli('call', 'run_javascript', '{"bench":"fpga-2","code":"return 6 * 7"}'), 42);
  cli('app', 'new', 'blinky');
  cli('app', 'check', 'blinky');

  const draft = cli('sequence', 'draft', `${ROOT}examples/sequences/board-power.yaml`);
  await approve(url, password, draft);
  cli('sequence', 'run', draft.id, '--bench', 'power-1', '--serial-number', 'A17', '--report', 'report.pdf');
  const report = await extractText(new Uint8Array(readFileSync(join(cwd, 'report.pdf'))), {
    mergePages: true,
  });
  assert.match(report.text, /A17/);

  demo.kill();
  assert.deepEqual(await exited, [0, null]);
}

async function loadDashboard(url: string): Promise<void> {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const assets = Array.from(page.matchAll(/"([^"]+\.(?:js|css))"/g), ([, path]) => path);
  assert.notEqual(assets.length, 0, 'The dashboard has no scripts');
  for (const path of assets) {
    const response = await fetch(new URL(path, url));
    await response.arrayBuffer();
    assert.match(String(response.headers.get('content-type')), /javascript|css/, path);
  }
}

async function approve(url: string, password: string, { id, version, reviews }: any): Promise<void> {
  const post = async (path: string, body: object, cookie = '') => {
    const headers = { 'content-type': 'application/json', cookie };
    const response = await fetch(`${url}/api/v1${path}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    assert.ok(response.ok, await response.text());
    return response;
  };
  const session = await post('/session', { user: 'admin', password });
  const benches = reviews.map(({ bench, basis }) => ({ bench, basis }));
  await post(
    `/sequences/${id}/versions/${version}/approvals`,
    { benches },
    session.headers.getSetCookie()[0].split(';')[0],
  );
}
