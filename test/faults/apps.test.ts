import { rmSync, writeFileSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { Scratch as BoardScratch } from '../../libs/frontpanel/test/scratch.ts';
import { writeCodeApp } from '../support/code-app.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab } from '../support/holding-lab.ts';
import { COUNTERS, PROBE } from '../support/lab.ts';
import { CLIENTS } from '../support/mcp-clients.ts';

const scratch = fileScratch();
const boards = new BoardScratch();
afterAll(() => boards.remove());

const site = holdingLab(
  {},
  { a: [[{ name: 'code', app: writeCodeApp(scratch), simulate: true, memoryMb: 300 }, PROBE]] },
);
const KOFFI = import.meta.resolve('koffi');

describe('P7: an app', () => {
  it.each([
    ['spins', 'brief', 'for (;;);', 'timeout', /was stopped/],
    [
      'crashes in native code',
      'run',
      `(await import('${KOFFI}')).default.load(null).func('size_t strlen(void *)')(null)`,
      'outcome_unknown',
      /SIGSEGV/,
    ],
    [
      'leaks',
      'run',
      'for (const kept = []; ; await sleep(20)) kept.push(Buffer.alloc(2 ** 23, 1))',
      'outcome_unknown',
      /300 MB/,
    ],
  ])(
    'that %s is restarted, its caller is told, and its neighbour works on',
    async (_, tool, code, outcome, reason) => {
      const { lab } = site;
      const pid = async () => (await lab.call('code__peek', { code: 'return process.pid' })).result;
      await lab.reserve({ bench: 'a' });
      const before = await pid();
      let answer;
      void lab.call(`code__${tool}`, { code }).then((given) => (answer = given));
      while (!answer) expect(await lab.codeOf('probe__echo')).toBe('ok');
      expect(answer.error).toMatchObject({ code: outcome, message: expect.stringMatching(reason) });
      await expect.poll(() => lab.codeOf('code__peek')).toBe('device_reset');
      expect(await pid()).not.toBe(before);
    },
  );

  it('that hangs between calls is found out without one', async () => {
    await site.lab.call('code__peek', { code: 'setTimeout(() => { for (;;); }, 100)' });
    await expect.poll(() => site.benches.a.edge.stderr).toContain('The app hung');
    await expect.poll(() => site.lab.codeOf('code__peek')).toBe('ok');
  });
});

it("P8: a board's tools come and go with it, and meanwhile no call lands on its twin", async () => {
  const { lab } = site;
  const marker = boards.newPath();
  const env = { BENCHGATE_FRONTPANEL_LIB: boards.compileFakeSdk(), okFP_FAKE_UNPLUGGED: marker };
  writeFileSync(marker, '');
  await lab.addBench('real', [{ ...COUNTERS, simulate: false, serial: 'COUNTERS01' }], {}, env);
  const client = await CLIENTS[1].connect(lab);
  const listed = async () => (await client.list()).filter(({ name }) => name.startsWith('counters__')).length;
  expect(await listed()).toBe(0);
  rmSync(marker);
  await expect.poll(async () => [client.listChanges, await listed()]).toEqual([1, 6]);
  writeFileSync(marker, '');
  await expect.poll(async () => [client.listChanges, await listed()]).toEqual([2, 0]);
  await lab.addBench('twin');
  expect([
    await lab.codeOf('counters__counter1_reset'),
    await lab.codeOf('counters__counter1_read', { bench: 'real' }),
  ]).toEqual(['ambiguous_target', 'device_unavailable']);
});
