import { Injectable } from '@nestjs/common';
import { AuditLog } from '../audit/audit-log.js';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { Benches } from '../links/benches.js';
import { Attendance } from './attendance.js';
import { ReservationBook } from './reservation-book.js';
import { benchIdsOf, MINUTE_MS, type Reservation } from './reservation.js';
import type { Start } from './scheduler.js';
import { endingText, when } from './wording.js';

const LONGEST_WARNING_MS = 5 * MINUTE_MS;

/** Records what happens to reservations without anyone's asking, and tells those whom it concerns. */
@Injectable()
export class Announcer {
  /** The end that each holder was last warned of. */
  private readonly warned = new Map<string, number>();

  constructor(
    private readonly config: GatewayConfig,
    private readonly book: ReservationBook,
    private readonly attendance: Attendance,
    private readonly benches: Benches,
    private readonly audit: AuditLog,
    private readonly events: EventBus,
  ) {}

  /** How long before its end a holder is warned. */
  warningMs({ kind, from, until }: Reservation): number {
    const length = kind === 'automatic' ? this.config.settings.BENCHGATE_HOLD_IDLE_MS : until - from;
    return Math.min(LONGEST_WARNING_MS, length / 3);
  }

  started({ reservation, holds, until }: Start): void {
    const { id, user } = reservation;
    const benches = this.note(
      'start_reservation',
      { ...reservation, holds },
      `It ends at ${new Date(until).toISOString()}.`,
    );
    const text = `${user} now holds ${benches.join(', ')} until ${when(until)}.`;
    this.events.emit('news', {
      key: `granted ${id}`,
      event: 'granted',
      benches,
      user,
      reservation: id,
      text,
    });
  }

  ended(reservation: Reservation, reason: string): void {
    this.note('end_reservation', reservation, `It ended because ${reason}.`);
  }

  shortened(reservation: Reservation, until: number, reason: string): void {
    this.note(
      'shorten_reservation',
      reservation,
      `It now ends at ${new Date(until).toISOString()}, because ${reason}.`,
    );
  }

  warnOfEndings(): void {
    const now = Date.now();
    for (const id of this.warned.keys()) if (!this.book.withId(id)) this.warned.delete(id);
    for (const reservation of this.book.all()) {
      const { id, state, kind, user, idleMs, patienceMs } = reservation;
      if (state !== 'active') continue;
      const idleEnd = kind === 'command' ? Infinity : this.attendance.lapsesAt(reservation);
      const until = Math.min(reservation.until, idleEnd);
      const warningMs = Math.min(
        this.warningMs(reservation),
        until === idleEnd ? Number(idleMs ?? patienceMs) / 3 : Infinity,
      );
      if (until - now > warningMs || until <= now || this.warned.get(id) === until) continue;
      this.warned.set(id, until);
      const benches = this.benches.withIds(benchIdsOf(reservation));
      this.events.emit('news', {
        key: `ending ${id} ${until}`,
        event: 'ending',
        benches: benches.map(({ name }) => name),
        user,
        reservation: id,
        text: endingText(`The hold of ${user}`, benches, until),
      });
    }
  }

  private note(event: string, reservation: Reservation, detail: string): string[] {
    const { id, user, kind } = reservation;
    const names = this.benches.withIds(benchIdsOf(reservation)).map(({ name }) => name);
    for (const bench of names.length > 0 ? names : [undefined])
      this.audit.note({ via: 'gateway' }, event, { bench, detail, args: { id, user, kind } });
    return names;
  }
}
