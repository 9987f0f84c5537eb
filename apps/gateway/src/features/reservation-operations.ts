import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { labelsSchema, nameSchema } from '#contracts/names';
import { hasLabels } from '#rules/labels';
import { Catalog } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Tokens } from '../identity/tokens.js';
import { Benches } from '../links/benches.js';
import { Amendments } from '../reservations/amendments.js';
import { Attendance } from '../reservations/attendance.js';
import { EdgeHolds } from '../reservations/edge-holds.js';
import { Requests } from '../reservations/requests.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { belongsTo, benchIdsOf, type Reservation } from '../reservations/reservation.js';
import { Timetable } from '../reservations/timetable.js';
import { idSchema, operation, timeSchema, type Feature } from './operation.js';
import { minutesSchema, requestSchema, waitSchema, whichSchema } from './reservation-inputs.js';
import { reservationSchema, ReservationView, type ShownReservation } from './reservation-view.js';

const EDGE_WAIT_MS = 10_000;
/** With the patience of a command's reservation, this frees a killed command's bench within a minute. */
const COMMAND_WAIT_SECONDS = 10;

const listInput = z.strictObject({
  bench: z.string().optional().describe('Only for this bench.'),
  labels: labelsSchema.optional().describe('Only for benches with these labels.'),
  user: nameSchema.optional().describe("Only this user's."),
  limit: z.coerce.number().int().min(1).max(20_000).default(50).describe('How many, at most 20000.'),
  offset: z.coerce.number().int().min(0).default(0).describe('How many to skip.'),
});

@Injectable()
export class ReservationOperations implements Feature {
  readonly operations = [
    operation({
      name: 'reserve_bench',
      description:
        'Reserve a bench for yourself: now, or queued if it is taken, or booked with "start". A first write holds a free bench by itself, so use this to queue, to book, or to keep a bench through pauses. Repeating the call is safe, and shows how the same reservation stands.',
      permission: 'writer',
      route: 'POST /reservations',
      tool: true,
      basic: true,
      input: requestSchema.extend({
        wait_seconds: waitSchema.describe('If it is queued, wait this long for it, at most 40.'),
      }),
      output: reservationSchema,
      run: async (caller, { wait_seconds, ...request }) =>
        this.follow(caller, await this.requests.reserve(caller, 'explicit', request), 'queued', wait_seconds),
    }),
    operation({
      name: 'reserve_for_command',
      description:
        'Reserve for one command, which alone may use the benches. It ends unless get_reservation is called every 40 s.',
      permission: 'writer',
      route: 'POST /reservations/for-command',
      basic: true,
      input: requestSchema
        .omit({ idle_minutes: true, patience_minutes: true, hands_on: true })
        .required({ request_id: true }),
      output: reservationSchema,
      run: async (caller, request) =>
        this.follow(caller, await this.requests.reserve(caller, 'command', request)),
    }),
    operation({
      name: 'create_command_token',
      description:
        "Make a token like yours that works only under this command's reservation, and ends with it.",
      permission: 'writer',
      route: 'POST /reservations/:id/token',
      basic: true,
      input: z.strictObject({ id: idSchema }),
      output: z.object({ id: z.string(), token: z.string() }),
      run: async (caller, which) => this.commandToken(caller, await this.amendments.pick(caller, which)),
    }),
    operation({
      name: 'get_reservation',
      description: 'Show one of your reservations, and keep its place. It can wait for the state to change.',
      permission: 'user',
      route: 'GET /reservations/:id',
      basic: true,
      input: z.strictObject({
        id: idSchema,
        while: reservationSchema.shape.state.default('queued'),
        wait_seconds: waitSchema.describe('At most 40; for a command, 10.'),
      }),
      output: reservationSchema,
      run: async (caller, input) =>
        this.follow(caller, (await this.amendments.pick(caller, input)).id, input.while, input.wait_seconds),
    }),
    operation({
      name: 'list_reservations',
      description:
        'List who holds, has booked and waits for the benches, in that order. It also keeps your places in the queue.',
      permission: 'user',
      route: 'GET /reservations',
      tool: true,
      basic: true,
      input: listInput,
      output: z.object({ total: z.number(), reservations: z.array(reservationSchema) }),
      run: (caller, input) => this.list(caller, input),
    }),
    operation({
      name: 'extend_reservation',
      description: 'Make your reservation or automatic hold end later. It never runs into a booking.',
      permission: 'writer',
      route: 'POST /reservations/extend',
      tool: true,
      basic: true,
      input: whichSchema
        .extend({
          minutes: minutesSchema.optional().describe('How many to add.'),
          until: timeSchema.optional().describe('Or the new end, with its zone; this is safe to repeat.'),
        })
        .refine(
          ({ minutes, until }) => (minutes === undefined) !== (until === undefined),
          'Give "minutes" or "until"',
        ),
      output: reservationSchema,
      run: (caller, input) =>
        this.amend(caller, input, (reservation) => this.amendments.extend(reservation, input)),
    }),
    operation({
      name: 'invite_to_bench',
      description: 'Let a colleague use the benches of your reservation, as far as their own access goes.',
      permission: 'writer',
      route: 'POST /reservations/invite',
      tool: true,
      basic: true,
      input: whichSchema.extend({
        user: nameSchema,
        remove: z.boolean().default(false).describe('Take the invitation back.'),
      }),
      output: reservationSchema,
      run: (caller, input) =>
        this.amend(caller, input, (reservation) =>
          this.amendments.invite(reservation, input.user, !input.remove),
        ),
    }),
    operation({
      name: 'release_bench',
      description:
        "End your hold, or by its id or bench your place in the queue, or by its id a booking. All its benches go. A held bench's jobs are stopped, and its safe state runs.",
      permission: 'writer',
      route: 'POST /reservations/release',
      tool: true,
      basic: true,
      input: whichSchema,
      output: reservationSchema,
      run: (caller, which) =>
        this.amend(caller, which, (reservation) => this.amendments.release(caller, reservation, which)),
    }),
  ];

  constructor(
    private readonly requests: Requests,
    private readonly amendments: Amendments,
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly attendance: Attendance,
    private readonly edges: EdgeHolds,
    private readonly view: ReservationView,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly tokens: Tokens,
    private readonly events: EventBus,
  ) {}

  /** How a reservation stands, once its benches' edges have caught up with it. */
  async outcome(caller: Caller, id: string, isPresent = false): Promise<ShownReservation> {
    const reservation = await this.book.find(id);
    if (!reservation) throw new BenchgateError('not_found', `There is no reservation ${id}.`);
    if (isPresent) this.attend(caller, reservation);
    if (reservation.state !== 'booked')
      await Promise.all(
        reservation.holds.map(({ benchId }) => this.edges.whenSettled(benchId, EDGE_WAIT_MS)),
      );
    return this.view.advise(caller, reservation);
  }

  private async follow(
    caller: Caller,
    id: string,
    state?: Reservation['state'],
    seconds = 0,
  ): Promise<ShownReservation> {
    const before = this.book.withId(id);
    const isCommand = before?.kind === 'command';
    const waitMs = 1000 * Math.min(seconds, isCommand ? COMMAND_WAIT_SECONDS : Infinity);
    if (before) this.attend(caller, before, waitMs);
    await this.events.until(() => this.book.withId(id)?.state !== state, waitMs, { orStopping: true });
    // A command's wait has been counted, and it may have been killed since.
    return this.outcome(caller, id, !isCommand);
  }

  /** Only the token that asked speaks for a command: the command's own outlives it if it is killed. */
  private attend(caller: Caller, reservation: Reservation, forMs = 0): void {
    const { kind, tokenId, state } = reservation;
    if (
      state !== 'ended' &&
      (kind === 'command' ? tokenId === caller.credential.id : belongsTo(reservation, caller))
    )
      this.attendance.seen(reservation, forMs);
  }

  private async amend(
    caller: Caller,
    which: z.output<typeof whichSchema>,
    change: (reservation: Reservation) => Promise<void>,
  ): Promise<ShownReservation> {
    const reservation = await this.amendments.pick(caller, which);
    await change(reservation);
    return this.outcome(caller, reservation.id, reservation.kind !== 'command');
  }

  private async commandToken(
    caller: Caller,
    reservation: Reservation,
  ): Promise<{ id: string; token: string }> {
    const { id, kind, state, tokenId } = reservation;
    const { credential } = caller;
    if (kind !== 'command' || state !== 'active' || tokenId !== credential.id)
      throw new BenchgateError(
        'conflict',
        `${id} is not an active reservation that this token made for a command.`,
      );
    const benches = this.benches.withIds(benchIdsOf(reservation)).map(({ name }) => name);
    const scope = { benches, danger: credential.danger, expiresAt: credential.expiresAt, reservationId: id };
    const { secret, token } = await this.tokens.create(caller, { name: `reservation ${id}`, ...scope });
    return { id: token.id, token: secret };
  }

  private list(
    caller: Caller,
    { bench, labels = {}, user, limit, offset }: z.output<typeof listInput>,
  ): { total: number; reservations: ShownReservation[] } {
    const wanted = bench === undefined ? this.benches.all() : [this.benches.named(bench)];
    const shown = new Set(
      wanted
        .filter((each) => hasLabels(each.labels, labels) && this.catalog.showsBench(caller, each))
        .map(({ id }) => id),
    );
    const placed = this.book
      .all()
      .filter(({ state }) => state !== 'queued')
      .toArray()
      .sort((a, b) => a.from - b.from);
    const queued = this.timetable.plan.placements
      .keys()
      .flatMap((id) => [this.book.withId(id)].filter((found) => found !== undefined))
      .toArray();
    // Looking is no use of a bench that has an idle limit.
    for (const reservation of [...queued, ...placed.filter(({ idleMs }) => idleMs === null)])
      if (reservation.kind !== 'command') this.attend(caller, reservation);
    const fitting = [...placed, ...queued].filter(
      (reservation) =>
        (user ?? reservation.user) === reservation.user &&
        this.timetable.benchesConcerned(reservation).some((id) => shown.has(id)),
    );
    const page = fitting.slice(offset, offset + limit);
    return {
      total: fitting.length,
      reservations: page.map((reservation) => this.view.show(caller, reservation)),
    };
  }
}
