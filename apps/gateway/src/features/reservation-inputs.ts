import { z } from 'zod';
import { LIMITS } from '#contracts/limits';
import { labelsSchema, textSchema } from '#contracts/names';
import { PRIORITIES } from '../reservations/reservation.js';
import { idSchema, timeSchema } from './operation.js';

const benchName = z.string().max(200);

export const minutesSchema = z.number().positive().max(1_000_000);

export const waitSchema = z.coerce.number().min(0).max(40).default(0);

export const requestSchema = z.strictObject({
  bench: benchName.optional().describe("A bench's name."),
  benches: z.array(benchName).max(LIMITS.benchesPerReservation).optional().describe('Several, all or none.'),
  labels: labelsSchema.optional().describe('Any bench that has all of these labels.'),
  kinds: z
    .array(textSchema(64).toLowerCase())
    .max(20)
    .optional()
    .describe('Any bench with a device of each of these kinds, such as "fftscope".'),
  count: z
    .int()
    .min(1)
    .max(LIMITS.benchesPerReservation)
    .optional()
    .describe('How many such benches. Default: 1.'),
  minutes: minutesSchema.optional().describe('For how long. Default: 60.'),
  start: timeSchema
    .optional()
    .describe('Book a slot from this time, which needs its zone. Default: now, or as soon as possible.'),
  until: timeSchema.optional().describe('The end, in place of "minutes".'),
  priority: z.enum(PRIORITIES).optional().describe('In the queue. Only an admin gets "high".'),
  idle_minutes: minutesSchema.optional().describe('End it early after this long without a call.'),
  patience_minutes: z
    .number()
    .positive()
    .max(1440)
    .optional()
    .describe('How long a place in the queue is kept after you last asked. Default: 15.'),
  hands_on: z
    .boolean()
    .optional()
    .describe('For a person at the bench: its devices are let go, and all calls refused.'),
  note: textSchema(200).optional().describe('Shown to others.'),
  request_id: textSchema(100)
    .min(1)
    .optional()
    .describe('Tells requests apart that have the same arguments. One id makes one reservation.'),
});

export const whichSchema = z.strictObject({
  id: idSchema.optional().describe("The reservation's id; needed for a booking."),
  bench: benchName.optional().describe('Or one of its benches. Default: the only one that you have.'),
  labels: labelsSchema.optional(),
});
