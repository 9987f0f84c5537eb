import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, type ConnectionOptions } from './connection.js';

const FIRST_RETRY_MS = 100;
/** Starting a process costs more than knocking at a port. */
const SLOWEST_RETRY_MS = { stdio: 30_000, http: 2000 };
/** A connection that lasted this long has the failures before it forgotten. */
const STABLE_AFTER_MS = 10_000;

/** Connects again and again, with backoff. Resolves after `signal`, once the last connection is gone. */
export async function keepConnected(
  options: Omit<ConnectionOptions, 'era'>,
  onDown: (reason: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const slowestMs = SLOWEST_RETRY_MS['url' in options.server ? 'http' : 'stdio'];
  let delayMs = FIRST_RETRY_MS;
  let era: ConnectionOptions['era'] = 'auto';
  const isWanted = (): boolean => !signal.aborted;
  while (isWanted()) {
    const startedAt = performance.now();
    const connection: Connection = new Connection({ ...options, era });
    const stop = (): void => void connection.close('The edge let go of it.');
    signal.addEventListener('abort', stop);
    const { reason, failedProbe } = await connection.ended;
    signal.removeEventListener('abort', stop);
    era = failedProbe ? 'legacy' : 'auto';
    if (!failedProbe && isWanted()) onDown(reason);
    // Two processes must never hold one instrument.
    await connection.close(reason);
    if (failedProbe) continue;
    if (performance.now() - startedAt > STABLE_AFTER_MS) delayMs = FIRST_RETRY_MS;
    await sleep(delayMs, undefined, { signal }).catch(() => undefined);
    delayMs = Math.min(2 * delayMs, slowestMs);
  }
}
