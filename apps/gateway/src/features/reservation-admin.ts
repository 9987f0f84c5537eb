import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { nameSchema, textSchema } from '#contracts/names';
import { Benches } from '../links/benches.js';
import { Amendments } from '../reservations/amendments.js';
import { Requests } from '../reservations/requests.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { idSchema, operation, type Feature } from './operation.js';
import { requestSchema } from './reservation-inputs.js';
import { ReservationOperations } from './reservation-operations.js';
import { reservationSchema } from './reservation-view.js';

const named = z.strictObject({ bench: nameSchema });

@Injectable()
export class ReservationAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'force_release',
      description: "End anyone's reservation, or a bench's present hold. Its user is told the reason.",
      permission: 'admin',
      route: 'POST /reservations/force-release',
      input: z
        .strictObject({
          id: idSchema.optional(),
          bench: nameSchema.optional(),
          reason: textSchema(200).trim().min(1),
        })
        .refine(({ id, bench }) => (id === undefined) !== (bench === undefined), 'Give "id" or "bench"'),
      output: reservationSchema,
      run: async (caller, { id, bench = '', reason }) => {
        const reservation =
          id === undefined ? this.book.holderOf(this.benches.named(bench).id) : this.book.withId(id);
        if (!reservation)
          throw new BenchgateError(
            'not_found',
            id ? `There is no live reservation ${id}.` : `Nobody holds ${bench}.`,
          );
        await this.amendments.end(
          caller,
          reservation,
          `${caller.user.name} released it by force (${reason})`,
        );
        return this.reservations.outcome(caller, reservation.id);
      },
    }),
    operation({
      name: 'schedule_maintenance',
      description:
        'Book benches for maintenance, ahead of the queue and without the usual maximum. Only you may use them then.',
      permission: 'admin',
      route: 'POST /maintenance',
      input: requestSchema
        .pick({
          bench: true,
          benches: true,
          minutes: true,
          start: true,
          until: true,
          hands_on: true,
          note: true,
          request_id: true,
        })
        .extend({
          displace: z
            .boolean()
            .default(false)
            .describe('Cut short or cancel the reservations that are in the way.'),
        })
        .refine(({ bench, benches }) => bench ?? benches?.length, 'Give "bench" or "benches"'),
      output: reservationSchema,
      run: async (caller, request) =>
        this.reservations.outcome(caller, await this.requests.reserve(caller, 'maintenance', request)),
    }),
    operation({
      name: 'drain_bench',
      description: 'Let the present hold run out, and begin no other.',
      permission: 'admin',
      route: 'PUT /benches/:bench/drain',
      input: named.extend({ reason: textSchema(200).default('') }),
      output: named,
      run: (_, { bench, reason }) => this.benches.setDraining(bench, reason).then(() => ({ bench })),
    }),
    operation({
      name: 'undrain_bench',
      description: 'Let a drained bench be held again.',
      permission: 'admin',
      route: 'DELETE /benches/:bench/drain',
      input: named,
      output: named,
      run: (_, { bench }) => this.benches.setDraining(bench, null).then(() => ({ bench })),
    }),
  ];

  constructor(
    private readonly requests: Requests,
    private readonly amendments: Amendments,
    private readonly book: ReservationBook,
    private readonly benches: Benches,
    private readonly reservations: ReservationOperations,
  ) {}
}
