import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus } from '#contracts/link';
import type { CallTarget } from '../catalog/catalog.js';
import { GatewayConfig } from '../config.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import type { Fence } from '../links/grants.js';
import { Links } from '../links/links.js';
import { log } from '../log.js';
import { Announcer } from './announcer.js';
import { Attendance } from './attendance.js';
import { assertCovers, AutomaticHolds } from './automatic-holds.js';
import { BenchUses, useKey, type LastUse } from './bench-uses.js';
import { EdgeHolds } from './edge-holds.js';
import { holdOn, ReservationBook } from './reservation-book.js';
import { admits, belongsTo, type Hold, type Reservation } from './reservation.js';
import { Scheduler } from './scheduler.js';
import { benchReserved, endingText, heldText, when } from './wording.js';

const HANDOVER_WAIT_MS = 30_000;
const KEEP_LONGER = 'To keep it longer, call extend_reservation with "minutes"; when done, release_bench.';

export interface Held extends Fence {
  /** What the caller should know about the hold, beside the call's result. */
  notice?: string;
}

interface Attempt {
  caller: Caller;
  target: CallTarget;
  /** How long the call may run, if that is long enough for it to become a job. */
  jobMs: number;
  madeAt: number;
  giveUpAt: number;
  took?: boolean;
  renewed?: boolean;
  earlier?: string;
}

/** The call path's step "hold the bench". */
@Injectable()
export class Holds {
  /** Changes that calls to a bench are waiting for. Sharing them keeps those calls in order. */
  private readonly pending = new Map<string, Promise<unknown>>();

  constructor(
    private readonly config: GatewayConfig,
    private readonly book: ReservationBook,
    private readonly edges: EdgeHolds,
    private readonly automatic: AutomaticHolds,
    private readonly attendance: Attendance,
    private readonly announcer: Announcer,
    private readonly scheduler: Scheduler,
    private readonly benches: Benches,
    private readonly links: Links,
    private readonly lastUses: BenchUses,
  ) {}

  /** Whether a call that names no bench means this one: its token reserved it, or named it during the hold. */
  isChosen({ credential }: Caller, bench: Bench): boolean {
    const active = this.book.activeOn(bench.id);
    if (!active || credential.reservationId) return active?.id === credential.reservationId;
    return active.kind !== 'command' && holdOn(active, bench.id)?.namedBy.includes(credential.id) === true;
  }

  /** Whether nobody else's hold keeps the caller from the bench. */
  isOpenTo(caller: Caller, bench: Bench): boolean {
    const active = this.book.activeOn(bench.id);
    return !active || admits(active, caller);
  }

  /** Resolves once the edge has stored a hold that admits the caller. A read on a free bench needs none. */
  async hold(caller: Caller, target: CallTarget, madeAt: number): Promise<Held> {
    const jobMs = this.jobMsOf(target);
    const attempt = { caller, target, jobMs, madeAt, giveUpAt: Date.now() + HANDOVER_WAIT_MS };
    const benchId = target.bench.id;
    for (;;) {
      const pending = this.pending.get(benchId);
      const step = pending?.catch(() => undefined) ?? this.step(attempt);
      if (!(step instanceof Promise)) return step;
      if (!pending) this.pending.set(benchId, step);
      try {
        await step;
      } catch (error) {
        // Whatever became of the hold, the call itself has not been sent.
        if (error instanceof BenchgateError && error.code !== 'outcome_unknown') throw error;
        log.warn({ err: error }, 'Cannot hold a bench');
        throw new BenchgateError(
          'unavailable',
          'The bench could not be held, so nothing was run. Try again shortly.',
          { cause: error },
        );
      } finally {
        if (!pending) this.pending.delete(benchId);
      }
    }
  }

  callEnded(target: CallTarget): void {
    const { bench } = target;
    const active = this.book.activeOn(bench.id);
    if (active?.kind === 'explicit') this.attendance.seen(active);
    if (active?.kind === 'automatic' && this.jobMsOf(target) > 0) this.automatic.afterJob(bench.id);
  }

  /** A script that ends well within an automatic hold needs no time set aside. */
  private jobMsOf({ device, tool: { timeoutMs } }: CallTarget): number {
    const { BENCHGATE_JOB_AFTER_MS, BENCHGATE_HOLD_IDLE_MS } = this.config.settings;
    return timeoutMs > Math.min(BENCHGATE_JOB_AFTER_MS, device ? Infinity : BENCHGATE_HOLD_IDLE_MS / 2)
      ? timeoutMs
      : 0;
  }

  /** The hold, or something to wait for before looking again. */
  private step(attempt: Attempt): Held | Promise<unknown> {
    const { caller, target, jobMs, giveUpAt } = attempt;
    const bench = this.benches.withId(target.bench.id) ?? target.bench;
    const writes = target.tool.risk !== 'read-only';
    const holder = this.book.holderOf(bench.id);
    const now = Date.now();
    this.links.linkTo(bench);
    if (now > giveUpAt)
      throw new BenchgateError(
        'device_busy',
        `${bench.name} is still being made safe. Nothing was run; try again later.`,
      );
    if (holder && holder.until <= now) return this.scheduler.sweep();
    if (holder ? !admits(holder, caller) : caller.credential.reservationId)
      throw refusal(bench, holder, caller);
    const status = this.edges.settled(bench.id);
    if (!status) return this.edges.whenSettled(bench.id, giveUpAt - now + 1);
    if (writes && status.stopped) throw stopped(bench, status);
    if (holder?.state === 'booked') return this.begin(holder, bench);

    const hold = holder && holdOn(holder, bench.id);
    const key = useKey(caller.credential.id, bench.id);
    const lastUse = this.lastUses.get(key);
    if (lastUse?.told && attempt.madeAt < lastUse.told.at)
      throw new BenchgateError('device_reset', lastUse.told.text);
    if (lastUse && !lastUse.told && lastUse.holdId !== hold?.id) return this.tellOfEnd(attempt, key, lastUse);
    if (!holder || !hold)
      return writes ? this.take(attempt, bench) : { generation: status.generation, notice: attempt.earlier };
    if (!hold.namedBy.includes(caller.credential.id)) return this.name(holder, hold, caller.credential.id);

    const limit = holder.kind === 'automatic' ? this.automatic.review(holder, jobMs) : undefined;
    if (limit === 'renew' && !attempt.renewed)
      return this.automatic.renew(holder, jobMs).then(() => (attempt.renewed = true));
    const because = `extend_reservation can move that${target.device ? '' : ', and "timeout_ms" can be less'}`;
    assertCovers({ until: holder.until, because }, now + (target.device ? jobMs : target.tool.timeoutMs));
    if (holder.kind !== 'command') this.attendance.seen(holder);
    if (lastUse?.holdId === hold.id) this.lastUses.usedAgain(key, lastUse, now);
    else this.lastUses.set(key, { holdId: hold.id, reservationId: holder.id, at: now });
    const notice = this.notice(attempt, holder, bench, typeof limit === 'object' ? limit.because : undefined);
    return { generation: status.generation, holdId: hold.id, notice };
  }

  private notice(
    { took, earlier, caller }: Attempt,
    holder: Reservation,
    bench: Bench,
    limit?: string,
  ): string | undefined {
    if (!took && !limit && holder.until - Date.now() > this.announcer.warningMs(holder)) return earlier;
    const parts = [
      earlier,
      took && `This write took an automatic hold, which each call renews while nobody else wants the bench.`,
      endingText(
        belongsTo(holder, caller) ? 'Your hold' : `The hold of ${holder.user}`,
        [bench],
        holder.until,
      ),
      limit ? `It cannot be renewed: ${limit}.` : KEEP_LONGER,
    ];
    return parts.filter(Boolean).join(' ');
  }

  private async take(attempt: Attempt, bench: Bench): Promise<void> {
    if (bench.draining !== null) {
      throw new BenchgateError(
        'bench_drained',
        `${bench.name} ${String(this.edges.outOfService(bench))}, so nothing was run. Use another bench, or queue with reserve_bench.`,
      );
    }
    attempt.took = await this.automatic.take(attempt.caller, bench, attempt.jobMs);
  }

  private async begin(booking: Reservation, bench: Bench): Promise<void> {
    await this.scheduler.sweep();
    if (this.book.withId(booking.id)?.state !== 'booked') return;
    throw new BenchgateError(
      'bench_reserved',
      `Your booking of ${bench.name} cannot begin until all of its benches are ready; list_reservations says why. Nothing was run.`,
    );
  }

  private name({ id }: Reservation, hold: Hold, tokenId: string): Promise<void> {
    return this.book.change(async (transaction) => {
      const holds = this.book
        .withId(id)
        ?.holds.map((each) =>
          each.id === hold.id ? { ...each, namedBy: [...each.namedBy, tokenId] } : each,
        );
      if (holds) await transaction.reservation.update({ where: { id }, data: { holds } });
    });
  }

  /** Someone who was at work when their hold ended must not carry on as if the bench were as they left it. */
  private async tellOfEnd(attempt: Attempt, key: string, lastUse: LastUse): Promise<void> {
    const ended = await this.book.find(lastUse.reservationId);
    this.lastUses.set(key, undefined);
    if (ended?.state !== 'ended' || ended.kind === 'command' || attempt.caller.credential.reservationId)
      return;
    attempt.earlier = `The hold under which you last used ${attempt.target.bench.name} ended at ${when(ended.until)} because ${String(ended.endReason)}, and the bench was put in its safe state.`;
    if (Date.now() - lastUse.at >= this.config.settings.BENCHGATE_HOLD_IDLE_MS) return;
    const error = new BenchgateError(
      'device_reset',
      `${attempt.earlier} This call was not run. Set up again what you need, then go on.`,
    );
    // Calls that were made beside this one know no better.
    this.lastUses.set(key, {
      ...lastUse,
      told: { at: Math.max(Date.now(), attempt.madeAt + 1), text: error.message },
    });
    throw error;
  }
}

function refusal(bench: Bench, holder: Reservation | undefined, caller: Caller): BenchgateError {
  if (!holder || caller.credential.reservationId)
    return new BenchgateError(
      'hold_ended',
      `This token works only under its command's reservation, which does not hold ${bench.name} now. Nothing was run.`,
    );
  return benchReserved(bench, heldText(bench, holder));
}

function stopped({ name }: Bench, status: HoldStatus): BenchgateError {
  return new BenchgateError(
    'bench_stopped',
    `${status.stopped}, so nothing was run. Writes are refused until a person runs "benchgate resume ${name} --sign-in NAME". Tell your user.`,
  );
}
