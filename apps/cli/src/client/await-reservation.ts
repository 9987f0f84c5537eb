import { setTimeout as sleep } from 'node:timers/promises';
import { BenchgateError } from '#contracts/errors';
import { api, isPassing } from './api.js';
import { tell } from './output.js';
import { stateText, type Reservation } from './reservation-text.js';

const RETRY_MS = 1000;
const WAIT_SECONDS = 10;

/** For a request that is safe to repeat. It rides out a gateway's restart. */
export async function persistently<Result>(request: () => Promise<Result>, forMs: number): Promise<Result> {
  for (const giveUpAt = Date.now() + forMs; ; await sleep(RETRY_MS)) {
    try {
      return await request();
    } catch (error) {
      if (!isPassing(error) || Date.now() > giveUpAt) throw error;
    }
  }
}

/** Keeps its place, and resolves when its state changes or a few seconds have passed. */
export function askAfter(
  { id, state }: Reservation,
  forMs: number,
  seconds = WAIT_SECONDS,
): Promise<Reservation> {
  return persistently(
    () => api<Reservation>('GET', `/reservations/${id}`, { while: state, wait_seconds: seconds }),
    forMs,
  );
}

export function release({ id }: Reservation, forMs: number): Promise<Reservation> {
  return persistently(() => api<Reservation>('POST', '/reservations/release', { id }), forMs);
}

/** Resolves once it is active. Giving up leaves the queue. */
export async function awaitStart(reservation: Reservation, timeoutMs = Infinity): Promise<Reservation> {
  const giveUpAt = Date.now() + timeoutMs;
  let said: string | undefined;
  while (reservation.state !== 'active') {
    if (reservation.state === 'ended') throw new BenchgateError('hold_ended', stateText(reservation));
    const leftMs = giveUpAt - Date.now();
    if (leftMs <= 0) {
      await release(reservation, 0);
      throw new BenchgateError(
        'bench_reserved',
        `Gave up waiting, and left the queue. ${reservation.waitingFor ?? ''}`.trim(),
      );
    }
    const standing = `${reservation.state} ${String(reservation.position)}`;
    if (standing !== said) tell(stateText(reservation));
    said = standing;
    reservation = await askAfter(
      reservation,
      Math.min(leftMs, 15 * 60_000),
      Math.min(WAIT_SECONDS, leftMs / 1000),
    );
  }
  return reservation;
}
