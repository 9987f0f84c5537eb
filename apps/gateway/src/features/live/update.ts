import { z } from 'zod';
import { historyEntrySchema } from '../../audit/history-entry.js';
import type { Caller } from '../../identity/caller.js';
import { benchSchema } from '../bench-view.js';

export const lastCallSchema = historyEntrySchema
  .pick({ id: true, at: true, user: true, tool: true, arguments: true, outcome: true, detail: true })
  .extend({ device: z.string() });

export type LastCall = z.output<typeof lastCallSchema>;

/** One event. The first has all that there is, later ones what has changed, and an empty one keeps the stream alive. */
export const updateSchema = z
  .object({
    benches: z.array(benchSchema),
    removed: z.array(z.string()).describe('Benches that are gone, or that you may no longer see.'),
    changed: z
      .array(
        z.enum([
          'access',
          'confirmations',
          'jobs',
          'profiles',
          'reservations',
          'runs',
          'scripts',
          'sequences',
        ]),
      )
      .describe('Lists to read again.'),
    calls: z.array(historyEntrySchema).describe('The newest that fit the filter. Long arguments are null.'),
    states: z.record(z.string(), z.unknown()).describe("The live state of the watched bench's devices."),
    forget: z
      .array(z.string())
      .describe('Devices that a call has written to which you may not see. It applies before lastCalls.'),
    lastCalls: z.array(lastCallSchema).describe("Each tool's latest call on the watched bench."),
  })
  .partial();

export type Update = z.input<typeof updateSchema>;

/** One part of a stream. Between two events it gathers news, in bounded memory. */
export interface Feed {
  next(caller: Caller): Update;
}
