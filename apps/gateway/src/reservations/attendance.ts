import { Injectable } from '@nestjs/common';
import type { Transaction } from '../storage/mirror.js';
import type { Reservation } from './reservation.js';

/** A killed command's bench is free after this, and the longest wait of its last request. */
export const COMMAND_PATIENCE_MS = 40_000;
const STORE_EVERY_MS = 1000;
const OUTAGE_MS = 5000;

/** Who is still there. A waiter, a command, and a holder who asked for it lose their place when they go quiet. */
@Injectable()
export class Attendance {
  private readonly unstored = new Map<string, Date | null>();
  private hearingSince = Date.now();
  private heardAt = Date.now();
  private storedAt = 0;

  /** Renewals are stored in batches. That a reservation no longer lapses is stored at once. */
  get isDueToStore(): boolean {
    if (this.unstored.size === 0) return false;
    return Date.now() - this.storedAt > STORE_EVERY_MS || this.unstored.values().some((at) => at === null);
  }

  /** `forMs` is how long the request that shows it will stay open. */
  seen(reservation: Reservation, forMs = 0): void {
    const { id, state, kind, patienceMs, idleMs, lapsesAt } = reservation;
    if (state === 'booked') return;
    const allowed = state === 'queued' || kind === 'command' ? patienceMs : idleMs;
    if (allowed !== null) this.unstored.set(id, new Date(Date.now() + forMs + allowed));
    else if (lapsesAt) this.unstored.set(id, null);
  }

  /** Nobody could have been heard while the gateway or its database was away, so that time does not count. */
  hearing(): void {
    if (Date.now() - this.heardAt > OUTAGE_MS) this.hearingSince = Date.now();
    this.heardAt = Date.now();
  }

  lapsesAt({ id, state, handsOn, lapsesAt, patienceMs, idleMs }: Reservation): number {
    // A person with their hands in the bench cannot call, and must not have it switched on under them.
    if (state === 'active' && handsOn) return Infinity;
    const latest = this.unstored.has(id) ? this.unstored.get(id) : lapsesAt;
    return latest ? Math.max(latest.getTime(), this.hearingSince + Number(idleMs ?? patienceMs)) : Infinity;
  }

  /** Gives what to call once the transaction has committed. */
  async store(transaction: Transaction): Promise<() => void> {
    const entries = [...this.unstored];
    const rows = JSON.stringify(entries.map(([id, at]) => ({ id, at })));
    if (entries.length > 0) {
      await transaction.$executeRaw`
        UPDATE reservations SET lapses_at = seen.at FROM json_to_recordset(${rows}::json) AS seen (id uuid, at timestamptz)
        WHERE reservations.id = seen.id AND state <> 'ended'`;
    }
    return () => {
      this.storedAt = Date.now();
      for (const [id, at] of entries) if (this.unstored.get(id) === at) this.unstored.delete(id);
    };
  }
}
