import type { IMCP, WorkQueue } from 'benchgate/app';
import type { CountersDriver } from './driver.ts';

export async function bindTools(mcp: IMCP, queue: WorkQueue, driver: CountersDriver): Promise<void> {
  mcp.useWorkQueue(queue);
  await mcp.register('counter1_read', () => queue.post(() => driver.read(1)));
  await mcp.register('counter1_set_enabled', ({ enabled }: { enabled: boolean }) =>
    queue.post(() => driver.setCounter1Enabled(enabled)),
  );
  await mcp.register('counter1_reset', () => queue.post(() => driver.resetCounter1()));
  await mcp.register('counter2_read', () => queue.post(() => driver.read(2)));
  await mcp.register('counter2_step', ({ direction }: { direction: 'up' | 'down' }) =>
    queue.post(() => driver.stepCounter2(direction)),
  );
  await mcp.register('counter2_set_autocount', ({ enabled }: { enabled: boolean }) =>
    queue.post(() => driver.setCounter2Autocount(enabled)),
  );
  await mcp.ready();
}
