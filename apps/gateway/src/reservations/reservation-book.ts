import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LIMITS } from '#contracts/limits';
import { EventBus } from '../events/event-bus.js';
import { revokeFamilies } from '../identity/token-families.js';
import { Database } from '../storage/database.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { fromRow, type Hold, type Reservation } from './reservation.js';

/** The reservations that have not ended, from memory, and the one way to change them. */
@Injectable()
export class ReservationBook {
  private readonly live = new Map<string, Reservation>();
  private readonly byBench = new Map<string, Reservation[]>();

  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    events: EventBus,
  ) {
    mirror.follow(
      'reservations',
      ({ where }) =>
        database.prisma.reservation.findMany({
          where: where.revision.gt > 0n ? where : { state: { not: 'ended' } },
        }),
      (rows) =>
        events.emit(
          'reservationsChanged',
          new Set(rows.map(fromRow).flatMap((changed) => this.remember(changed))),
        ),
    );
  }

  get size(): number {
    return this.live.size;
  }

  all(): IteratorObject<Reservation> {
    return this.live.values();
  }

  withId(id: string): Reservation | undefined {
    return this.live.get(id);
  }

  /** Ended ones too. */
  async find(id: string): Promise<Reservation | undefined> {
    const live = this.live.get(id);
    const row = live ? undefined : await this.database.prisma.reservation.findUnique({ where: { id } });
    return row ? fromRow(row) : live;
  }

  /** Those that held, hold or have booked a bench at some time in a span, in order of time. */
  async between(since: Date, until: Date): Promise<Reservation[]> {
    const rows = await this.database.prisma.reservation.findMany({
      where: { startsAt: { lt: until }, endsAt: { gt: since }, holds: { not: [] } },
      orderBy: { startsAt: 'desc' },
      take: LIMITS.reservations,
    });
    return rows.reverse().map(fromRow);
  }

  /** The active one and the bookings, in order of time. */
  on(benchId: string): readonly Reservation[] {
    return this.byBench.get(benchId) ?? [];
  }

  activeOn(benchId: string): Reservation | undefined {
    const [first] = this.on(benchId);
    return first?.state === 'active' ? first : undefined;
  }

  /** A booking has its bench from its start time, even if the bench is not ready for it. */
  holderOf(benchId: string): Reservation | undefined {
    const [first] = this.on(benchId);
    return first && (first.state === 'active' || first.from <= Date.now()) ? first : undefined;
  }

  /** While `work` runs, memory is exactly what the database has. */
  change<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.mirror.changeFromMemory(work);
  }

  private remember(reservation: Reservation): string[] {
    const { id, state, holds } = reservation;
    const benchIds = [...(this.live.get(id)?.holds ?? []), ...holds].map(({ benchId }) => benchId);
    if (state === 'ended') this.live.delete(id);
    else this.live.set(id, reservation);
    for (const benchId of benchIds) {
      const others = this.on(benchId).filter((other) => other.id !== id);
      if (state !== 'ended' && holdOn(reservation, benchId)) others.push(reservation);
      this.byBench.set(
        benchId,
        others.sort((a, b) => a.from - b.from),
      );
    }
    return benchIds;
  }
}

export function holdOn({ holds }: Reservation, benchId: string): Hold | undefined {
  return holds.find((hold) => hold.benchId === benchId);
}

export function newHold(benchId: string, tokenId: string): Hold {
  return { id: randomUUID(), benchId, namedBy: [tokenId] };
}

export async function setEnd(transaction: Transaction, { id }: Reservation, until: number): Promise<void> {
  await transaction.reservation.update({ where: { id }, data: { endsAt: new Date(until) } });
}

/** What stays of its times is when it really held its benches. */
export async function endReservation(
  transaction: Transaction,
  { id, state, kind, from, until }: Reservation,
  { reason, at = Date.now() }: { reason: string; at?: number },
): Promise<void> {
  const used = state === 'active' ? { endsAt: new Date(Math.max(from, Math.min(at, until))) } : { holds: [] };
  await transaction.reservation.update({
    where: { id },
    data: { state: 'ended', endReason: reason, ...used },
  });
  if (kind !== 'command') return;
  const tokens = await transaction.token.findMany({ where: { reservationId: id }, select: { id: true } });
  await revokeFamilies(
    transaction,
    tokens.map((token) => token.id),
  );
}
