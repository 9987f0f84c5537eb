import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Scratch as BoardScratch } from '../../libs/frontpanel/test/scratch.ts';
import { writeCodeApp } from '../support/code-app.ts';
import { COUNTERS, Lab } from '../support/lab.ts';
import { until, type Scratch } from '../support/scratch.ts';
import { seededPicker } from './history-rows.ts';
import { percentile } from './load.ts';

/** Hot-plug on the stand-in for the vendor's library, and deployment to a free bench. */
export async function apps(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  const boards = new BoardScratch();
  scratch.defer(() => boards.remove());
  const marker = boards.newPath();
  const env = { BENCHGATE_FRONTPANEL_LIB: boards.compileFakeSdk(), okFP_FAKE_UNPLUGGED: marker };
  const deployable = { name: 'code', app: writeCodeApp(scratch), simulate: true, allowDeploy: true };
  await lab.addBench('real', [{ ...COUNTERS, simulate: false, serial: 'COUNTERS01' }, deployable], {}, env);

  const times: Record<string, number[]> = {};
  const time = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    const start = performance.now();
    await work();
    (times[name] ??= []).push(Math.round(performance.now() - start));
  };
  const isListed = async () =>
    (await lab.rest('GET /tools')).tools.some(({ name }) => name.startsWith('counters__'));
  const pick = seededPicker(4);
  for (let turn = 0; turn < 15; turn++) {
    await sleep(pick(1000));
    writeFileSync(marker, '');
    await time('unplugged, to tools gone', () => until('the tools to go', async () => !(await isListed())));
    await sleep(pick(2000));
    rmSync(marker);
    await time('plugged in, to tools listed', () => until('the tools', isListed));
  }
  for (const megabytes of [0, 10, 100]) {
    for (let turn = 0; turn < 3; turn++) {
      const folder = writeCodeApp(scratch, { start: `// ${turn}` });
      writeFileSync(join(folder, 'design.bit'), Buffer.alloc(megabytes * 1e6, turn));
      await time(`app deploy, ${megabytes} MB of bitstream`, async () => {
        const { code, stderr } = await lab.cli(['app', 'deploy', folder, '--bench', 'real']);
        if (code !== 0) throw new Error(stderr);
      });
    }
  }
  console.table(
    Object.fromEntries(
      Object.entries(times).map(([name, all]) => [
        name,
        { 'p50 ms': percentile(all, 50), 'most ms': Math.max(...all) },
      ]),
    ),
  );
}
