import type { IMCP, WorkQueue } from 'benchgate/app';
import type { CountersDriver } from './driver.ts';

export async function bindTools(
  mcp: IMCP,
  queue: WorkQueue,
  driver: CountersDriver,
  onChange: () => void,
): Promise<void> {
  const write = (change: () => Promise<void>): Promise<void> => queue.post(change).finally(onChange);
  mcp.useWorkQueue(queue);
  await mcp.register('counter1_read', () => queue.post(() => driver.read(1)));
  await mcp.register('counter1_set_enabled', ({ enabled }: { enabled: boolean }) =>
    write(() => driver.setCounter1Enabled(enabled)),
  );
  await mcp.register('counter1_reset', () => write(() => driver.resetCounter1()));
  await mcp.register('counter2_read', () => queue.post(() => driver.read(2)));
  await mcp.register('counter2_step', ({ direction }: { direction: 'up' | 'down' }) =>
    write(() => driver.stepCounter2(direction)),
  );
  await mcp.register('counter2_set_autocount', ({ enabled }: { enabled: boolean }) =>
    write(() => driver.setCounter2Autocount(enabled)),
  );
  await mcp.ready();
}
