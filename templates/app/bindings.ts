import type { IMCP, WorkQueue } from 'benchgate/app';
import type { Driver } from './driver.ts';

/** One handler for each tool of mcp.json. Arguments arrive checked against the tool's schema. */
export async function bindTools(mcp: IMCP, queue: WorkQueue, driver: Driver): Promise<void> {
  mcp.useWorkQueue(queue);
  await mcp.register('read_status', () => queue.post(() => driver.readStatus()));
  await mcp.register('set_level', ({ level }: { level: number }) => queue.post(() => driver.setLevel(level)));
  await mcp.register('set_enabled', ({ enabled }: { enabled: boolean }) =>
    queue.post(() => driver.setEnabled(enabled)),
  );
  await mcp.ready();
}
