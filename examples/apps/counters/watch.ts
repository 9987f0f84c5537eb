import type { ILiveState, WorkQueue } from 'benchgate/app';
import type { CountersDriver } from './driver.ts';

const SOONEST_MS = 25;
const LATEST_MS = 1000;
const SLOWING = 1.25;

/** Publishes the counters: often after a change, and then less and less, down to once a second. Gives the way to report a change. */
export function watchCounters(driver: CountersDriver, queue: WorkQueue, liveState: ILiveState): () => void {
  let waitMs = SOONEST_MS;
  let timer = setTimeout(look, 0);

  function look(): void {
    waitMs = Math.min(waitMs * SLOWING, LATEST_MS);
    timer = setTimeout(look, waitMs);
    queue
      .post(() => driver.snapshot())
      .then(
        (counters) => liveState.publish({ counters }),
        () => liveState.publish({ counters: null }),
      );
  }

  return () => {
    if (waitMs === SOONEST_MS) return;
    clearTimeout(timer);
    timer = setTimeout(look, (waitMs = SOONEST_MS));
  };
}
