import { expect, it, onTestFinished } from 'vitest';
import { Scratch } from '../../test/scratch.js';
import type { Ending } from '../ipc/messages.js';
import { AppProcess } from './app-process.js';

it('P7: kills an app that is not ready in time', async () => {
  const scratch = new Scratch();
  onTestFinished(() => scratch.remove());
  const folder = scratch.writeFolder({ 'main.js': 'for (;;);' });
  const endings: Ending[] = [];
  await new AppProcess({
    launch: {
      folder,
      main: `${folder}/main.js`,
      declaredNames: [],
      board: { serial: 'SIM', simulated: true },
    },
    startTimeoutMs: 400,
    log: console.log,
    onOpened: () => ({ resuming: false }),
    onTools: () => expect.unreachable(),
    onEnd: (ending) => endings.push(ending),
  }).exited;
  expect(endings).toEqual([{ state: 'failed', detail: expect.stringContaining('within 400 ms') }]);
});
