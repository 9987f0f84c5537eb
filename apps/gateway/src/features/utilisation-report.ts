import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { Catalog } from '../catalog/catalog.js';
import { DAY_MS } from '../identity/tokens.js';
import { Benches } from '../links/benches.js';
import { ReservationBook } from '../reservations/reservation-book.js';
import { MINUTE_MS } from '../reservations/reservation.js';
import { Utilisation } from '../reservations/utilisation.js';
import { operation, timeSchema, type Feature } from './operation.js';
import { reservationSchema, ReservationView } from './reservation-view.js';

const useSchema = z.object({
  bench: z.string(),
  heldPercent: z.number(),
  heldMinutes: z.number(),
  maintenanceMinutes: z.number(),
  reservations: z.number(),
  users: z.number(),
  meanWaitMinutes: z.number().nullable(),
});

@Injectable()
export class UtilisationReport implements Feature {
  readonly operations = [
    operation({
      name: 'get_utilisation',
      description: 'Show how much each bench was held; by default, in the last seven days.',
      permission: 'user',
      route: 'GET /utilisation',
      input: z.strictObject({ since: timeSchema.optional(), until: timeSchema.optional() }),
      output: z.object({ since: z.date(), until: z.date(), benches: z.array(useSchema) }),
      run: async (caller, input) => {
        const until = new Date(Math.min(input.until?.getTime() ?? Infinity, Date.now()));
        const since = input.since ?? new Date(until.getTime() - 7 * DAY_MS);
        if (since >= until)
          throw new BenchgateError('invalid_arguments', '"since" must be in the past, and before "until".');
        const uses = await this.utilisation.between(since, until);
        const shown = this.benches.all().filter((bench) => this.catalog.showsBench(caller, bench));
        const benches = shown.map(({ id, name }) => {
          const {
            heldMs = 0,
            maintenanceMs = 0,
            reservations = 0,
            users = 0,
            meanWaitMs = null,
          } = uses.get(id) ?? {};
          return {
            bench: name,
            heldPercent: rounded((100 * heldMs) / (until.getTime() - since.getTime())),
            heldMinutes: rounded(heldMs / MINUTE_MS),
            maintenanceMinutes: rounded(maintenanceMs / MINUTE_MS),
            reservations,
            users,
            meanWaitMinutes: meanWaitMs === null ? null : rounded(meanWaitMs / MINUTE_MS),
          };
        });
        return { since, until, benches };
      },
    }),
    operation({
      name: 'get_timeline',
      description: 'List who had, has and has booked the benches in a span of time.',
      permission: 'user',
      route: 'GET /timeline',
      input: z.strictObject({ since: timeSchema, until: timeSchema }),
      output: z.object({ reservations: z.array(reservationSchema) }),
      run: async (caller, { since, until }) => ({
        reservations: (await this.book.between(since, until))
          .map((reservation) => this.view.show(caller, reservation))
          .filter(({ bench }) => bench !== null),
      }),
    }),
  ];

  constructor(
    private readonly utilisation: Utilisation,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly book: ReservationBook,
    private readonly view: ReservationView,
  ) {}
}

function rounded(value: number): number {
  return Number(value.toFixed(2));
}
