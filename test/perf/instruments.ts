import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../support/command.ts';
import { pluggedModel } from '../support/instruments.ts';
import { Lab } from '../support/lab.ts';
import { until, type Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { seededPicker } from './history-rows.ts';
import { LoadClient, percentile } from './load.ts';

export const DMM = 'keysight_34461a';
const SCOPE = 'keysight_dsos054a';
const QUERIES = 3000;

/** Queries beside a bare socket to the same simulator, waveforms, and hot-plug. */
export async function instruments(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  const [dmm, scope] = await Promise.all([DMM, SCOPE].map((key) => simulatorProcess(scratch, key)));
  const psu = await pluggedModel(scratch, 'keysight_e36103b');
  await lab.addBench('lan', [
    { name: 'dmm', address: dmm },
    { name: 'scope', address: scope },
    { name: 'psu', address: psu.address },
  ]);
  await lab.reserve({ bench: 'lan' });
  await queries(lab, dmm);
  await waveforms(lab);

  const times: Record<string, number[]> = { 'gone, to tools unlisted': [], 'back, to tools listed': [] };
  const isListed = async () =>
    (await lab.rest('GET /tools')).tools.some(({ name }) => name.includes('e36103b'));
  const pick = seededPicker(9);
  for (let turn = 0; turn < 20; turn++) {
    await sleep(pick(700));
    const start = performance.now();
    await (turn % 2 ? psu.plug() : psu.unplug());
    await until('the list', async () => (await isListed()) === (turn % 2 === 1));
    Object.values(times)[turn % 2].push(Math.round(performance.now() - start));
  }
  console.table(
    Object.entries(times).map(([name, all]) => ({
      name,
      'p50 ms': percentile(all, 50),
      'most ms': Math.max(...all),
    })),
  );
}

export async function simulatorProcess(scratch: Scratch, key: string): Promise<string> {
  const child = spawn(process.execPath, [`${ROOT}dist/apps/cli/src/main.js`, 'simulate', key, '--json']);
  scratch.defer(() => child.kill());
  return /TCPIP[^"]+/.exec(String((await once(child.stdout, 'data'))[0]))[0];
}

export function bareQuery(scratch: Scratch, address: string): () => Promise<unknown> {
  const socket = connect({ port: Number(address.split('::')[2]), host: '127.0.0.1', noDelay: true });
  scratch.defer(() => socket.destroy());
  return () => (socket.write(':MEAS:VOLT:DC?\n'), once(socket, 'data'));
}

async function queries(lab: Lab, address: string): Promise<void> {
  const client = new LoadClient({ url: lab.url, token: lab.tokens.admin }, '2025-11-25');
  await client.open({ tool: '', args: {} });
  const ways = {
    'bare socket': bareQuery(lab.scratch, address),
    'MCP, typed tool': () => client.call({ tool: `${DMM}__measure_voltage_dc`, args: {} }),
    'MCP, execute_command': () =>
      client.call({
        tool: 'execute_command',
        args: { instrument_id: 'dmm', command_name: 'measure_voltage_dc' },
      }),
  };
  const times = Object.keys(ways).map((): number[] => []);
  for (let turn = -QUERIES; turn < QUERIES; turn++)
    for (const [index, query] of Object.values(ways).entries()) {
      const start = performance.now();
      await query();
      if (turn >= 0) times[index].push(performance.now() - start);
    }
  await client.close();
  const bare = percentile(times[0], 50);
  console.table(
    Object.keys(ways).map((name, index) => ({
      name,
      'p50 ms': round(percentile(times[index], 50)),
      'adds ms': round(percentile(times[index], 50) - bare),
      'p99 ms': round(percentile(times[index], 99)),
    })),
  );
}

async function waveforms(lab: Lab): Promise<void> {
  const rows = [];
  for (const points of [1e4, 1e6, 1e7]) {
    await lab.call(`${SCOPE}__waveform_points`, { value: points });
    const [answered, downloaded]: number[][] = [[], []];
    for (let turn = 0; turn < 5; turn++) {
      const start = performance.now();
      const { result, error } = await lab.call(`${SCOPE}__waveform`);
      if (result?.points !== points) throw new Error(JSON.stringify(error ?? result));
      answered.push(performance.now() - start);
      let bytes = 0;
      for await (const chunk of (await lab.download(result.artifact_id)).body) bytes += chunk.length;
      if (bytes !== result.bytes) throw new Error('The download is short.');
      downloaded.push(performance.now() - start);
    }
    rows.push({
      points,
      'to the answer, ms': Math.round(percentile(answered, 50)),
      'to the last byte downloaded, ms': Math.round(percentile(downloaded, 50)),
    });
  }
  console.table(rows);
}
