import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { BenchgateError } from '#contracts/errors';
import { benchPartOf } from '#contracts/names';
import { LIMITS } from '#contracts/limits';
import { Catalog } from '../catalog/catalog.js';
import { GatewayConfig } from '../config.js';
import type { Caller } from '../identity/caller.js';
import { DAY_MS } from '../identity/tokens.js';
import { Benches, noSuchBench, type Bench } from '../links/benches.js';
import { COMMAND_PATIENCE_MS } from './attendance.js';
import { MINUTE_MS, PRIORITIES, type Reservation } from './reservation.js';
import { Timetable } from './timetable.js';
import { when, wholeMinutes } from './wording.js';

const DEFAULT_MINUTES = 60;
const DEFAULT_PATIENCE_MINUTES = 15;
/** A start that has only just passed is taken to mean now. */
const START_GRACE_MS = MINUTE_MS;

export interface Request {
  bench?: string;
  benches?: string[];
  labels?: Record<string, string>;
  kinds?: string[];
  count?: number;
  minutes?: number;
  start?: Date;
  until?: Date;
  priority?: (typeof PRIORITIES)[number];
  idle_minutes?: number;
  patience_minutes?: number;
  hands_on?: boolean;
  note?: string;
  request_id?: string;
}

type Stored =
  'kind' | 'userId' | 'user' | 'tokenId' | 'wantedIds' | 'selector' | 'count' | 'durationMs' | 'priority';

export type Wish = Pick<
  Reservation,
  Stored | 'idleMs' | 'patienceMs' | 'handsOn' | 'note' | 'requestId' | 'fingerprint' | 'latestEnd'
>;

/** Checks what a caller asks for, before anything is looked at that can change. */
@Injectable()
export class Wishes {
  constructor(
    private readonly config: GatewayConfig,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly timetable: Timetable,
  ) {}

  read(caller: Caller, kind: Reservation['kind'], request: Request): Wish {
    const { user, credential } = caller;
    const {
      start,
      hands_on: handsOn = false,
      idle_minutes,
      patience_minutes = DEFAULT_PATIENCE_MINUTES,
    } = request;
    if (handsOn && idle_minutes)
      throw invalid('A hands-on reservation has no calls, so "idle_minutes" would end it early');
    const highest = user.role === 'admin' ? 'high' : 'normal';
    const what = {
      ...this.benchesOf(caller, request),
      durationMs: this.durationOf(kind, request),
      handsOn,
      kind,
    };
    const latestEnd = start ? null : (request.until ?? null);
    return {
      ...what,
      latestEnd,
      userId: user.id,
      user: user.name,
      tokenId: credential.id,
      priority: Math.min(PRIORITIES.indexOf(request.priority ?? 'normal'), PRIORITIES.indexOf(highest)),
      idleMs: idle_minutes ? Math.ceil(idle_minutes * MINUTE_MS) : null,
      patienceMs: kind === 'command' ? COMMAND_PATIENCE_MS : Math.ceil(patience_minutes * MINUTE_MS),
      note: request.note ?? '',
      requestId: request.request_id ?? null,
      fingerprint: hash(
        'sha256',
        String(stringify({ ...what, start, durationMs: latestEnd ?? what.durationMs })),
      ),
    };
  }

  /** Apart from `read`, since a request that is repeated later must still find its reservation. */
  startOf(start: Date): number {
    const now = Date.now();
    if (start.getTime() < now - START_GRACE_MS)
      throw invalid(`The start, ${when(start.getTime())}, is in the past`);
    if (start.getTime() > now + LIMITS.bookingDays * DAY_MS)
      throw invalid(`A booking starts within ${LIMITS.bookingDays} days`);
    return Math.max(start.getTime(), now);
  }

  operable(caller: Caller, name: string): Bench {
    const bench = this.benches.named(benchPartOf(name));
    if (this.catalog.mayOperate(caller, bench)) return bench;
    if (!this.catalog.showsBench(caller, bench)) throw noSuchBench(name);
    throw new BenchgateError(
      'forbidden',
      `That needs a right to write to ${bench.name}, which you do not have.`,
    );
  }

  /** The benches that fit, and that the caller may use. */
  candidates(caller: Caller, wish: Pick<Wish, 'wantedIds' | 'selector'>): Bench[] {
    return this.benches
      .withIds(this.timetable.candidatesFor(wish))
      .filter((bench) => this.catalog.mayOperate(caller, bench));
  }

  private benchesOf(caller: Caller, request: Request): Pick<Wish, 'wantedIds' | 'selector' | 'count'> {
    const { bench, benches = [], labels, kinds, count } = request;
    const names = bench === undefined ? benches : [bench, ...benches];
    if (names.length > 0) {
      if (labels ?? kinds ?? count)
        throw invalid('Name the benches, or else give "labels", "kinds" and "count"; not both');
      const wantedIds = [...new Set(names.map((name) => this.operable(caller, name).id))].sort();
      return { wantedIds, count: wantedIds.length };
    }
    const selector = { labels: labels ?? {}, kinds: kinds ?? [], benches: caller.credential.benches };
    const wish = { wantedIds: [], selector, count: count ?? 1 };
    const fitting = this.candidates(caller, wish).length;
    if (!labels && !kinds && !count && fitting > 1)
      throw invalid('Say which bench with "bench", or what it needs with "labels" or "kinds"');
    if (fitting >= wish.count) return wish;
    throw new BenchgateError(
      'not_found',
      `Of the benches that you may write to, ${fitting} fit, and you asked for ${wish.count}. list_benches shows their labels and kinds.`,
    );
  }

  private durationOf(kind: Reservation['kind'], { minutes, start, until }: Request): number {
    const longest =
      kind === 'maintenance'
        ? LIMITS.bookingDays * DAY_MS
        : this.config.settings.BENCHGATE_MAX_RESERVATION_MINUTES * MINUTE_MS;
    if (until && minutes !== undefined) throw invalid('Give "minutes" or "until", not both');
    const asked =
      minutes === undefined ? Math.min(DEFAULT_MINUTES * MINUTE_MS, longest) : Math.ceil(minutes * MINUTE_MS);
    const durationMs = until ? until.getTime() - (start?.getTime() ?? Date.now()) : asked;
    if (durationMs <= 0)
      throw invalid(start ? 'The slot must end after it starts' : '"until" is in the past');
    if (durationMs > longest)
      throw invalid(
        `A reservation lasts at most ${wholeMinutes(longest)} minutes, and this one is ${Math.ceil(durationMs / MINUTE_MS)}`,
      );
    return durationMs;
  }
}

function invalid(problem: string): BenchgateError {
  return new BenchgateError('invalid_arguments', `${problem}.`);
}
